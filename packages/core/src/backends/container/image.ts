import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../host/digest.js';
import { listFolder, lstat, makePrivateFolder, randomName, removeTree } from '../../host/files.js';
import { NPM_INSTALL, runNpm } from '../../host/npm.js';
import { findSystemProgram } from '../../host/programs.js';
import { withProgress } from '../../host/progress.js';
import type { Host } from '../../model/host.js';
import type { Progress, SandboxSpec } from '../../model/sandbox.js';
import { DAY_MS } from '../../model/time.js';
import type { Settings } from '../../settings/settings.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import type { ContainerFacts } from './bridge.js';
import { CONTEXT_PREFIX, dockerfile, imagePackage, type InstallData } from './dockerfile.js';
import { askEngine, type Client, type Engine } from './engine.js';

const ABANDONED_AFTER_MS = DAY_MS;

export async function imageId(client: Client, name: string): Promise<string | undefined> {
  const { failed, stdout } = await askEngine(client, ['image', 'inspect', '--format', '{{.Id}}', name]);
  return failed ? undefined : stdout.trim();
}

export async function pullImage(client: Client, name: string, progress: Progress): Promise<string> {
  progress(`pulling the image ${name}...`);
  const { complaint } = await withProgress('pulling the image', () =>
    askEngine(client, ['pull', name], (line) => {
      if (/Pull complete|Copying blob/.test(line)) progress(`  ${line}`);
    }),
  );
  const id = await imageId(client, name);
  if (id) return id;
  const advice = 'Check the name, or give another with --image.';
  throw new SbxError(
    'setup-failed',
    `${client.name} could not pull ${quoted(name)} (${complaint}). ${advice}`,
  );
}

/** A new base, version or install method makes a new name. */
export function agentImageName(baseId: string, agent: InstallData): string {
  const recipe = digest(JSON.stringify([baseId, agent]));
  return `sbx-${agent.command.toLowerCase().replace(/[^a-z0-9]/g, '') || 'agent'}:${recipe.slice(0, 16)}`;
}

/** What building an image needs from the launcher. */
export interface ImageServices {
  progress: Progress;
  runHelper(what: string, command: string[], folder: string, settings: Settings, host: Host): Promise<string>;
}

export interface Recipe {
  name: string;
  base: string;
  agent: InstallData;
  platform: Pick<ContainerFacts, 'arch' | 'libc'>;
}

/**
 * The host's npm fetches the agent, so the user's registry, proxy and token work and stay out of the image.
 * The agent's own code runs only in a sandbox, or in build steps that have no network.
 */
export async function buildAgentImage(
  client: Engine,
  { name, base, agent, platform }: Recipe,
  { host, plan }: SandboxSpec,
  { progress, runHelper }: ImageServices,
): Promise<void> {
  const { wanted, download, version = agent.testedWith } = imagePackage(agent);
  const text = dockerfile(base, agent, 'context');
  const context = newContext(join(host.folders.data, 'image-builds'));
  const prefix = join(context, CONTEXT_PREFIX);
  try {
    progress(`building an image of ${agent.title} on ${base}. This happens once.`);
    progress(`  fetching ${wanted} from npm, with install scripts off...`);
    if (version !== agent.testedWith) {
      progress(`  that version is untested. The tested one is ${agent.testedWith}.`);
    }
    const target = ['--os=linux', `--cpu=${platform.arch}`, `--libc=${platform.libc}`];
    await withProgress(`fetching ${wanted}`, () =>
      runNpm([...NPM_INSTALL, ...target, wanted], host, plan.project, prefix),
    );
    if (download) {
      progress(`  downloading its program in a sandbox...`);
      const settings = {
        allow: Object.keys(download),
        backend: client.name,
        image: base,
        containerRuntime: plan.policy.backend.runtime,
      };
      const wrapper = ['node', join(prefix, 'bin', agent.command), '--version'];
      await runHelper(`downloading ${agent.title}`, wrapper, prefix, settings, host);
    }
    // In the image the files are root's, and must be readable by the user. chmod -R follows no link.
    const { execa } = await import('execa');
    await execa(findSystemProgram('chmod') ?? '/bin/chmod', ['-R', 'a+rX', prefix]);
    writeFileSync(join(context, 'Dockerfile'), text);
    // Podman is slow to commit a layer for each step.
    const layers = client.isPodman ? ['--layers=false'] : [];
    const build = [
      'build',
      '--network=none',
      '--force-rm',
      ...layers,
      '--label=sbx.agent',
      `--tag=${name}`,
      context,
    ];
    const { failed, complaint } = await withProgress('building the image', () =>
      askEngine(client, build, (line) => {
        const step = /^(?:step |#\d+ \[)(\d+\/\d+)/i.exec(line)?.[1];
        if (step) progress(`  step ${step}`);
      }),
    );
    if (failed) {
      const advice = `Try another base, or an image that has ${agent.command}, with --image.`;
      throw new SbxError('setup-failed', `${client.name} could not build ${name} (${complaint}). ${advice}`);
    }
    progress(`built ${name}. Its first start may take a while.`);
  } finally {
    removeTree(context);
  }
}

/** Also clears away what interrupted builds left. */
function newContext(parent: string): string {
  for (const path of listFolder(parent).map((name) => join(parent, name))) {
    if (Date.now() - (lstat(path)?.mtimeMs ?? 0) > ABANDONED_AFTER_MS) removeTree(path);
  }
  return makePrivateFolder(join(parent, randomName()));
}
