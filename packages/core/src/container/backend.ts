import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { MOST_SINGLE_PROTECTIONS, refuseTooManyProtections } from '../plan/limits.js';
import { writableFolders } from '../plan/plan.js';
import { insideFolder } from '../run/inside-files.js';
import type { Launch, Progress, Sandbox } from '../run/sandbox.js';
import { sharePause } from '../run/shared-pause.js';
import { confinementArguments } from './arguments.js';
import { bindsOf, verifyBinds } from './binds.js';
import { bridgeProgram, type Survey } from './bridge.js';
import { Command } from './command.js';
import { BRIDGE_FILE, Container } from './container.js';
import { findClient, reachEngine, type Engine } from './engine.js';
import { agentImageName, buildAgentImage, imageId, pullImage } from './image.js';
import { watchMountPoints, type MountPointWatch } from './mount-points.js';
import { pauseContainer } from './pause.js';
import type { ImageMount } from './programs.js';
import { writeStricterProfile } from './seccomp.js';

/** Sets a sandbox up with Docker or Podman. The first time, that includes getting its image. */
export async function startContainer(launch: Launch, root: ImageMount, progress: Progress): Promise<Sandbox> {
  const { plan, host } = launch;
  const { from: base, agent } = root;
  refuseTooManyProtections(plan.mounts, MOST_SINGLE_PROTECTIONS);
  const binds = bindsOf(plan);
  const client = findClient(root.engine, host, writableFolders(plan));
  const [engine, presentId] = await Promise.all([reachEngine(client), imageId(client, base)]);
  const confinement = [
    ...confinementArguments(plan, host, engine, binds),
    ...filterArguments(engine, launch, progress),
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
    const survey = await container.greet<Survey>({ ask: 'survey', paths, program: agent?.command });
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
    await buildAgentImage(engine, { name, base, agent, platform: plain.survey }, launch, progress);
    return open(name);
  };
  try {
    const { container, survey, points } = await openWithAgent();
    return sandboxIn(container, launch, points, () => verifyBinds(binds, survey, points.findLapsed()));
  } catch (error) {
    latest?.close();
    throw error;
  }
}

function filterArguments(engine: Engine, { plan }: Launch, progress: Progress): string[] {
  if (!engine.isPodman) return [];
  const profile = writeStricterProfile(engine, plan.runFolder);
  if (!profile) {
    progress("Podman's system call filter cannot be read here, so user namespaces stay allowed inside.");
  }
  return profile ? [`--security-opt=seccomp=${profile}`] : [];
}

function sandboxIn(
  container: Container,
  launch: Launch,
  points: MountPointWatch,
  verify: () => void,
): Sandbox {
  const command = new Command(launch, container);
  const served = new Map<number | undefined, (socket: Duplex) => void>();
  let wasKilled = false;
  container.onReport = ({ accepted, stopped }, stream) => {
    const accept = served.get(accepted);
    if (accept) return accept(stream);
    if (stopped) command.followStop();
    stream.destroy();
  };
  return {
    stdout: command.stdout,
    stderr: command.stderr,
    async serve(port, accept, { bothFamilies = false } = {}) {
      const listen = (address: string): Promise<void> => container.ask({ ask: 'listen', address, port });
      await listen('127.0.0.1');
      served.set(port, accept);
      if (bothFamilies) await listen('::1').catch(() => {});
    },
    connect: (port) => container.connect(port),
    capture: { refusal: `${container.engine.name} has none; use --backend bwrap` },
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
    ...sharePause(() => pauseContainer(container)),
    lapsedMounts: async () => points.findLapsed(),
    mountAgain: async (mounts) =>
      mounts.map(({ path }) => ({
        path,
        reason: `${container.engine.name} cannot add a mount to a running container`,
      })),
    guardedPaths: () => undefined,
    exited: container.ended.then(() => {
      points.close();
      return command.finish(wasKilled);
    }),
  };
}
