import { join } from 'node:path';
import type { Decision } from '@sbx/egress';
import {
  exitChangeReport,
  jobControl,
  relaySignals,
  say,
  startLine,
  trySay,
  unseenChangeReport,
} from '#core/internal/command.js';
import { filesUnder, randomName, removeTree } from '#core/internal/host.js';
import { launch, openBackends, resolveRequest, type Backend, type Backends } from '#core/internal/launch.js';
import type { Host, Sandbox } from '#core/internal/model.js';
import type { Settings } from '#core/internal/settings.js';
import { homesFolder, homeStorage, markReportSeen } from '#core/internal/state.js';
import type { Layout } from './layout.js';

export interface Observation {
  status: number;
  decisions: Decision[];
  usedProxy: boolean;
  /** Files that appeared in the private home. */
  written: string[];
}

const MAX_DECISIONS = 20_000;

/** Runs the command as any other, with an empty home that lasts just long enough to be listed. */
export async function observe(
  layout: Layout,
  words: string[],
  settings: Settings,
  host: Host,
): Promise<Observation> {
  const name = `learning-${randomName()}`;
  // Only the providers asked for: a key in the user's shell must not open a host to an unknown program.
  // The made-up command is not on PATH, so no other program is taken for the one that was found.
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
  let filesAtStart = new Set<string>();
  let stopRelay = (): void => {};
  const backends = watchProxy(openBackends(say), () => (usedProxy = true));
  try {
    const { id, status, changes, failure } = await launch(request, backends, {
      jobControl,
      onUnseenReport: (report) => trySay(unseenChangeReport(report)),
      onStart(plan, controls) {
        stopRelay = relaySignals(controls);
        filesAtStart = new Set(filesUnder(home));
        [startLine(plan), ...plan.warnings].forEach(say);
      },
      onDecision: (decision) => {
        if (decisions.length < MAX_DECISIONS) decisions.push(decision);
      },
      onNotice: say,
    });
    if (changes.length > 0 && trySay(exitChangeReport(changes))) markReportSeen(id, request.host);
    if (failure) say(failure.message);
    return {
      status,
      decisions,
      usedProxy,
      written: filesUnder(home).filter((path) => !filesAtStart.has(path)),
    };
  } finally {
    stopRelay();
    backends.close();
    removeTree(join(homesFolder(host), preset.name));
  }
}

/** A decision does not say which way its connection came, so this watches the proxy's port itself. */
function watchProxy(backends: Backends, onUse: () => void): Backends {
  const watch = (sandbox: Sandbox, proxyPort: number): Sandbox => ({
    ...sandbox,
    serve(port, accept, options) {
      const noteAndAccept: typeof accept = (socket) => {
        if (port === proxyPort) onUse();
        accept(socket);
      };
      return sandbox.serve(port, noteAndAccept, options);
    },
  });
  // Back ends are compared by identity, so each is wrapped once.
  const watched = new Map<Backend, Backend>();
  return {
    ...backends,
    async get(name) {
      const backend = await backends.get(name);
      const wrapped = watched.get(backend) ?? {
        ...backend,
        start: async (spec) => watch(await backend.start(spec), spec.plan.proxyPort),
      };
      watched.set(backend, wrapped);
      return wrapped;
    },
  };
}
