import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseListeningPorts } from '../../model/listeners.js';
import { writableFolders } from '../../model/plan.js';
import { MAX_SINGLE_PROTECTIONS, refuseTooManyProtections } from '../../model/protection-limits.js';
import type { Progress, Sandbox, SandboxSpec } from '../../model/sandbox.js';
import { sharePause } from '../../model/shared-pause.js';
import { insideFolder } from '../../plan/inside-files.js';
import { confinementArguments } from './arguments.js';
import { bindsOf } from './binds.js';
import { bridgeProgram, type ContainerFacts } from './bridge.js';
import { ContainerCommand } from './command.js';
import { BRIDGE_FILE, Container } from './container.js';
import { findClient, reachEngine, type Engine, type EngineName } from './engine.js';
import { agentImageName, buildAgentImage, imageId, pullImage, type ImageServices } from './image.js';
import { watchMountPoints, type MountPointWatch } from './mount-points.js';
import { pauseContainer } from './pause.js';
import { prepareRenewal, type RenewMounts } from './renew.js';
import { writeStricterProfile } from './seccomp.js';
import { imageMountOf } from './software.js';
import { verifyBinds } from './verify-binds.js';

const PAUSE_CHECK_MS = 50;

export interface ContainerServices extends ImageServices {
  renewMounts: RenewMounts;
}

/** Sets a sandbox up with Docker or Podman. The first time, that includes getting its image. */
export async function startContainer(
  spec: SandboxSpec,
  engineName: EngineName,
  services: ContainerServices,
): Promise<Sandbox> {
  const { plan, host } = spec;
  const { from: base, agent } = imageMountOf(plan);
  const { progress } = services;
  refuseTooManyProtections(plan.mounts, MAX_SINGLE_PROTECTIONS);
  const binds = bindsOf(plan);
  const client = findClient(engineName, host, writableFolders(plan));
  const [engine, presentId] = await Promise.all([reachEngine(client), imageId(client, base)]);
  const confinement = [
    ...confinementArguments(plan, host, engine, binds),
    ...filterArguments(engine, spec, progress),
  ];
  const baseId = presentId ?? (await pullImage(client, base, progress));
  writeFileSync(join(insideFolder(plan), BRIDGE_FILE), bridgeProgram());

  let latest: MountPointWatch | undefined;
  const open = async (image: string) => {
    latest?.close();
    const points = watchMountPoints(plan);
    latest = points;
    const container = new Container(engine, image, plan.id, confinement);
    const paths = binds.map(({ path }) => path);
    const survey = await container.greet<ContainerFacts>({ ask: 'survey', paths, program: agent?.command });
    return { container, survey, points };
  };
  const openWithAgent = async (): ReturnType<typeof open> => {
    if (!agent) return open(base);
    const name = agentImageName(baseId, agent);
    if (await imageId(client, name)) return open(name);
    const plain = await open(base);
    if (plain.survey.hasProgram) return plain;
    plain.container.remove();
    await plain.container.ended;
    await buildAgentImage(engine, { name, base, agent, platform: plain.survey }, spec, services);
    return open(name);
  };
  try {
    const { container, survey, points } = await openWithAgent();
    if (process.platform === 'linux') {
      await container.bypassEngine(insideFolder(plan)).catch((error: unknown) => {
        container.remove();
        throw error;
      });
    }
    return sandboxIn(container, spec, points, services.renewMounts, () =>
      verifyBinds(binds, survey, points.findLapsed()),
    );
  } catch (error) {
    latest?.close();
    throw error;
  }
}

function filterArguments(engine: Engine, { plan }: SandboxSpec, progress: Progress): string[] {
  if (!engine.isPodman) return [];
  const profile = writeStricterProfile(engine, plan.runFolder);
  if (!profile) {
    progress("Podman's system call filter cannot be read here, so user namespaces stay allowed inside.");
  }
  return profile ? [`--security-opt=seccomp=${profile}`] : [];
}

function sandboxIn(
  container: Container,
  spec: SandboxSpec,
  points: MountPointWatch,
  renewMounts: RenewMounts,
  verify: () => void,
): Sandbox {
  const command = new ContainerCommand(spec, container);
  const served = new Map<number | undefined, (socket: Duplex) => void>();
  const pausing = sharePause(() => pauseContainer(container));
  let wasKilled = false;
  container.onReport = ({ accepted, stopped }, stream) => {
    const accept = served.get(accepted);
    if (accept) return accept(stream);
    if (stopped) command.followStop();
    stream.destroy();
  };
  return {
    stdin: command.stdin,
    stdout: command.stdout,
    stderr: command.stderr,
    async serve(port, accept, { bothFamilies = false } = {}) {
      const listen = (address: string): Promise<void> => container.ask({ ask: 'listen', address, port });
      await listen('127.0.0.1');
      served.set(port, accept);
      if (bothFamilies) await listen('::1').catch(() => {});
    },
    connect: (port) => container.connect(port),
    listListeningPorts: async () =>
      parseListeningPorts(String(await container.ask<unknown>({ ask: 'listeners' }))),
    capture: { refusal: `${container.engine.name} cannot capture connections; --backend bwrap can` },
    async ready() {
      verify();
      await command.prepare();
    },
    release: () => command.start(),
    signal: (name) => void command.signal(name),
    kill() {
      wasKilled = true;
      container.remove();
    },
    // The command stops sbx's job by itself, since the terminal must change hands first.
    isSuspended: () => false,
    ...pausing,
    relaysTerminal: true,
    async exec(request, streams) {
      const { execInContainer } = await import('./exec.js');
      while (pausing.isPaused() && !wasKilled) await sleep(PAUSE_CHECK_MS);
      return execInContainer(request, streams, container, spec.variables);
    },
    addMount: () =>
      Promise.reject(new Error(`${container.engine.name} cannot add a mount to a running container`)),
    lapsedMounts: async () => points.findLapsed(),
    mountAgain: prepareRenewal(container, spec.plan, points, renewMounts),
    guardedPaths: () => undefined,
    countMemoryKills: () => (wasKilled ? 0 : command.memoryKills),
    exited: container.ended.then(() => {
      points.close();
      return command.finish(wasKilled);
    }),
  };
}
