import type { Command } from 'commander';
import { print, printJson } from '#core/internal/command.js';
import { liveRuns, loadPublishedPorts, runFolderOf } from '#core/internal/state.js';
import { table } from '#core/internal/text.js';
import { asAction, type Invocation } from './invocation.js';
import { runRows } from './running.js';

export function definePs(command: Command): void {
  command.option('--json', 'as JSON').action(asAction(ps));
}

async function ps({ options, host }: Invocation<{ json?: boolean }>): Promise<void> {
  const runs = (await liveRuns(host)).map(({ id, name, pid, started, project }) => ({
    id,
    name,
    pid,
    started,
    project,
    published: loadPublishedPorts(runFolderOf(id, host)),
  }));
  const ports = runs.map(({ published }) =>
    published.map(({ port, address }) => `${address}->${port}`).join(', '),
  );
  const heading = ['RUN', 'NAME', 'PID', 'STARTED', 'PROJECT', ...(ports.some(Boolean) ? ['PORTS'] : [])];
  const rows = runRows(runs).map((row, index) => (ports[index] ? [...row, ports[index]] : row));
  if (options.json) printJson(runs);
  else print(runs.length > 0 ? table([heading, ...rows]) : 'No sandbox is running.');
}
