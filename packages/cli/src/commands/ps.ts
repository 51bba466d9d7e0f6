import { print, printJson } from '#core/command/output.js';
import { liveRuns } from '#core/run/records.js';
import { table } from '#core/text/table.js';
import type { Invocation } from '../define/definer.js';
import { runRows } from './running.js';

export async function ps({ options, host }: Invocation<{ json?: boolean }>): Promise<void> {
  const runs = (await liveRuns(host)).map(({ id, name, pid, started, project }) => ({
    id,
    name,
    pid,
    started,
    project,
  }));
  if (options.json) printJson(runs);
  else {
    print(
      runs.length > 0
        ? table([['RUN', 'NAME', 'PID', 'STARTED', 'PROJECT'], ...runRows(runs)])
        : 'No sandbox is running.',
    );
  }
}
