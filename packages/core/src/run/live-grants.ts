import type { Mount } from '../model/plan.js';
import type { Sandbox } from '../model/sandbox.js';
import { planLiveGrant, type GrantKind } from '../plan/live-grant.js';
import type { PlannedRun } from '../plan/planned-run.js';
import { splitPublished } from '../policy/published.js';
import type { Settings } from '../settings/settings.js';
import { saveRunRecord, type RunRecord } from '../state/run-records.js';
import { messageOf, SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import type { Connections } from './connections.js';
import type { LiveRules } from './live-rules.js';

/** Paths and ports for a running sandbox. Paths are absolute. */
export type Grants = Pick<Settings, 'ro' | 'rw' | 'publish' | 'hostPort'>;

export interface RunningParts {
  planned: PlannedRun;
  sandbox: Sandbox;
  connections: Connections;
  record: RunRecord;
}

const ORIGIN = { source: 'sbx allow', reason: 'asked for during the run' };

/** Checks all of the grants, then makes them in order. Returns notes for the user. */
export async function applyGrants(grants: Grants, rules: LiveRules, parts: RunningParts): Promise<string[]> {
  const { planned, sandbox, connections, record } = parts;
  const { ro = [], rw = [], publish = [], hostPort = [] } = grants;
  const published = publish.filter((value) => value !== 'auto').map(splitPublished);
  refuseClashes(published, hostPort, rules, parts);
  const steps: [what: string, make: () => Promise<string | void>][] = [];

  let { mounts } = rules.state;
  const paths = [
    ...rw.map((path): [string, GrantKind] => [path, 'writable']),
    ...ro.map((path): [string, GrantKind] => [path, 'read-only']),
  ];
  for (const [path, kind] of paths) {
    const now = { ...planned.plan, project: record.project, mounts };
    const next = await planLiveGrant({ path, ...ORIGIN }, kind, now, planned.request);
    mounts = next.mounts;
    const show = async (): Promise<string | void> => {
      if (!next.added) return `${quoted(path)} was ${kind} inside already.`;
      recordWritable(next.added.mount, parts);
      await sandbox.addMount(next.added).catch((error: unknown) => {
        const option = kind === 'writable' ? '--rw' : '--ro';
        const problem = `${option} cannot add ${quoted(path)} to the running sandbox: ${messageOf(error)}`;
        throw new SbxError('unsupported', `${problem}. Start it again with ${option}.`);
      });
      rules.setMounts(next.mounts);
    };
    steps.push([quoted(path), show]);
  }
  for (const port of hostPort) {
    steps.push([`host port ${port}`, () => rules.addHostPort({ port, ...ORIGIN })]);
  }
  for (const { port, hostPort: outside } of published) {
    steps.push([`port ${port}`, () => publishPort(port, outside ?? port, connections)]);
  }
  if (publish.includes('auto')) steps.push(['auto', async () => connections.publishAll()]);

  const notes: string[] = [];
  for (const [index, [, make]] of steps.entries()) {
    const note = await make().catch((error: unknown) => {
      const made = steps.slice(0, index).map(([what]) => what);
      throw new Error(messageOf(error) + (index > 0 ? `\nGranted before that: ${made.join(', ')}.` : ''));
    });
    if (note) notes.push(note);
  }
  return notes;
}

/** Before the mount, so that the checks after a crash never trust a folder that the sandbox could write. */
function recordWritable({ kind, path }: Mount, { record, planned }: RunningParts): void {
  if (kind !== 'writable') return;
  record.granted = [...(record.granted ?? []), path];
  saveRunRecord(record, planned.request.host);
}

function refuseClashes(
  published: { port: number }[],
  hostPorts: number[],
  rules: LiveRules,
  { planned, connections }: RunningParts,
): void {
  const inside = [...published, ...connections.listPublished()].map(({ port }) => port);
  const outside = [...hostPorts, ...rules.state.hostPorts.map(({ port }) => port)];
  const both = inside.find((port) => outside.includes(port));
  if (both) throw new SbxError('bad-input', `port ${both} is both published and a host port. Keep one.`);
  const { proxyPort } = planned.plan;
  if ([...inside, ...outside].includes(proxyPort)) {
    const advice = 'Start the sandbox again with that option, and the proxy takes another.';
    throw new SbxError('bad-input', `port ${proxyPort} is the proxy's inside. ${advice}`);
  }
}

async function publishPort(port: number, hostPort: number, connections: Connections): Promise<string> {
  const known = connections
    .listPublished()
    .find((each) => each.port === port && each.address.endsWith(`:${hostPort}`));
  const note = `port ${port} inside is at ${known?.address ?? (await connections.publish(port, hostPort))}.`;
  if (port < 1024) return `${note} But nothing inside may listen there. Publish one from 1024 up.`;
  const isHeld = connections.captured?.held.has(port);
  return isHeld ? `${note} Capture holds that port, so the server must listen on 127.0.0.1.` : note;
}
