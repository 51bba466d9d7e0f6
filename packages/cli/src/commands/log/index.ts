import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { print, say } from '#core/internal/command.js';
import type { Host } from '#core/internal/model.js';
import { isListening, logFileOf, loggedRuns, runFolderOf, type RunSummary } from '#core/internal/state.js';
import { attempt, printable, quoted, SbxError } from '#core/internal/text.js';
import { asAction, type Invocation } from '../invocation.js';
import { localTime } from '../local-time.js';
import { isNamed, runsHere } from '../running.js';
import { describeLine, summarise, type LogLine } from './table.js';
import { tail } from './tail.js';

const POLL_MS = 150;

interface Options {
  follow?: boolean;
  denied?: boolean;
  json?: boolean;
}

export function defineLog(command: Command): void {
  command
    .option('-f, --follow', 'print decisions as they are made')
    .option('--denied', 'only refusals')
    .option('--json', 'as JSON lines')
    .action(asAction(log));
}

async function log({ args: [wanted], options, host }: Invocation<Options>): Promise<void> {
  const run = findRun(host, wanted);
  if (!run) return say('no run has been logged yet.');
  const file = logFileOf(run.id, host);
  const read = (lines: string[]): LogLine[] =>
    lines
      .flatMap((line) => attempt(() => JSON.parse(line) as LogLine) ?? [])
      .filter((line) => !options.denied || line.action === 'deny');
  const printEach = (lines: LogLine[]): void => {
    const texts = options.json
      ? lines.map((line) => JSON.stringify(line))
      : lines.filter((line) => !line.event).map(describeLine);
    if (texts.length > 0) print(texts.join('\n'));
  };
  const next = tail(file);
  const lines = read([...tail(`${file}.1`)(), ...next()]);
  if (!options.json) {
    print(printable(`Run ${run.id}: ${run.name} in ${run.project}, started ${localTime(run.started)}`));
  }
  if (!options.json && !options.follow) return print(`\n${summarise(lines)}`);
  printEach(lines);
  let isLive = options.follow;
  while (isLive) {
    await sleep(POLL_MS);
    isLive = await isListening(runFolderOf(run.id, host));
    // The last lines may be written after the control socket has closed.
    if (!isLive) await sleep(POLL_MS);
    printEach(read(next()));
  }
}

/** The run asked for, else this project's latest, else the latest of all. */
function findRun(host: Host, wanted?: string): RunSummary | undefined {
  const runs = loggedRuns(host);
  if (wanted === undefined) return runsHere(runs, host)[0] ?? runs[0];
  const run = runs.find((candidate) => isNamed(candidate, wanted));
  if (run) return run;
  const recent =
    runs
      .slice(0, 3)
      .map(({ id }) => id)
      .join(', ') || 'none';
  throw new SbxError('bad-input', `no logged run is named ${quoted(wanted)}. The latest are: ${recent}.`);
}
