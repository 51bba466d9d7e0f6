import { join } from 'node:path';
import type { Decision } from '@sbx/egress';
import { say, trySay } from '#core/command/output.js';
import { exitChangeReport, startLine, unseenChangeReport } from '#core/command/report.js';
import { relaySignals } from '#core/command/signals.js';
import { homesFolder, homeStorage } from '#core/home/storage.js';
import { randomName, removeTree } from '#core/host/files.js';
import type { Host } from '#core/host/host.js';
import { resolveRequest } from '#core/plan/request.js';
import { filesUnder } from '#core/project/tree.js';
import { openBackend } from '#core/run/backends.js';
import { launch } from '#core/run/launch.js';
import { markReportSeen } from '#core/run/unseen-reports.js';
import type { Backend } from '#core/run/sandbox.js';
import type { Settings } from '#core/settings/settings.js';
import type { Layout } from './layout.js';

export interface Observation {
  status: number;
  decisions: Decision[];
  usedProxy: boolean;
  /** Files that appeared in the private home. */
  written: string[];
}

const MOST_DECISIONS = 20_000;

/** Runs the command as any other, with an empty home that lasts just long enough to be listed. */
export async function observe(
  layout: Layout,
  words: string[],
  settings: Settings,
  host: Host,
): Promise<Observation> {
  const name = `learning-${randomName()}`;
  // Only the providers asked for: a key in the user's shell must not open a host to an unknown program.
  // And a command that is not on PATH, so that no other program is taken for the one that was found.
  const preset = {
    ...layout.preset,
    name,
    command: layout.foundAt ? name : layout.preset.command,
    providers: settings.provider ?? [],
  };
  const intent = layout.foundAt ? { args: words.slice(1) } : { command: words, args: [] };
  const install = [...(preset.install ?? []), ...(layout.foundAt ? [{ path: layout.foundAt }] : [])];
  const request = await resolveRequest(
    { ...intent, preset: { ...preset, install }, keyOptional: true },
    { ...settings, home: 'project' },
    host,
  );
  const home = homeStorage(request, '');
  const decisions: Decision[] = [];
  let usedProxy = false;
  let furnished = new Set<string>();
  let stopRelay = (): void => {};
  const backend = watchingProxy(openBackend(), () => (usedProxy = true));
  try {
    const { id, status, changes, failure } = await launch(request, backend, {
      onUnseenReport: (report) => trySay(unseenChangeReport(report)),
      onStart(plan, controls) {
        stopRelay = relaySignals(controls);
        furnished = new Set(filesUnder(home));
        [startLine(plan), ...plan.warnings].forEach(say);
      },
      onDecision: (decision) => decisions.length < MOST_DECISIONS && decisions.push(decision),
      onNotice: say,
    });
    if (changes.length > 0 && trySay(exitChangeReport(changes))) markReportSeen(id, request.host);
    if (failure) say(failure.message);
    return { status, decisions, usedProxy, written: filesUnder(home).filter((path) => !furnished.has(path)) };
  } finally {
    stopRelay();
    backend.close();
    removeTree(join(homesFolder(host), preset.name));
  }
}

/** A decision does not say which way its connection came, so this watches the proxy's port itself. */
function watchingProxy(backend: Backend, onUse: () => void): Backend {
  return {
    ...backend,
    async start(launched) {
      const sandbox = await backend.start(launched);
      const serve = sandbox.serve.bind(sandbox);
      sandbox.serve = (port, accept, options) =>
        serve(
          port,
          port === launched.plan.proxyPort ? (socket) => (onUse(), accept(socket)) : accept,
          options,
        );
      return sandbox;
    },
  };
}
