import { isWithin, type Host } from '#core/internal/model.js';
import { liveRuns, type RunSummary } from '#core/internal/state.js';
import { quoted, SbxError, table } from '#core/internal/text.js';
import { localTime } from './local-time.js';

export const runRows = (runs: RunSummary[]): string[][] =>
  runs.map(({ id, name, pid, started, project }) => [id, name, String(pid), localTime(started), project]);

/** The runs whose project is the nearest one around the current folder. */
export function runsHere<Run extends RunSummary>(runs: Run[], host: Host): Run[] {
  const around = runs.filter(({ project }) => isWithin(host.cwd, project));
  const deepest = Math.max(...around.map(({ project }) => project.length));
  return around.filter(({ project }) => project.length === deepest);
}

/** A run may be named by its id, either end of it, its pid or its name. */
export const isNamed = ({ id, pid, name }: RunSummary, wanted: string): boolean =>
  wanted !== '' && (id.startsWith(wanted) || id.endsWith(wanted) || [String(pid), name].includes(wanted));

/** The sandbox that a command is about, or undefined if none runs in this project. */
export async function pickRun(host: Host, wanted?: string): Promise<RunSummary | undefined> {
  const all = await liveRuns(host);
  const runs = wanted === undefined ? runsHere(all, host) : all.filter((run) => isNamed(run, wanted));
  if (runs.length > 1) {
    throw new SbxError(
      'bad-input',
      `${runs.length} sandboxes fit. Pick one with --run ID:\n${table(runRows(runs))}`,
    );
  }
  if (wanted !== undefined && runs.length === 0) {
    throw new SbxError(
      'bad-input',
      `no running sandbox is named ${quoted(wanted)}. To list them: ${host.sbx} ps`,
    );
  }
  return runs[0];
}
