import { join, relative } from 'node:path';
import type { Configuration } from '#core/internal/batch.js';
import { lstat, passesThrough, realPath, searchPath, writableHere } from '#core/internal/host.js';
import { decidePolicy } from '#core/internal/launch.js';
import { isWithin, type Host } from '#core/internal/model.js';
import type { RunRequest } from '#core/internal/policy.js';
import type { Preset } from '#core/internal/preset.js';
import {
  DEFINITIONS,
  latestSetting,
  readConfiguration,
  ruleListLayers,
  splitByEffect,
  type Layer,
  type Settings,
} from '#core/internal/settings.js';
import { fillTemplate, SbxError } from '#core/internal/text.js';
import type { Task } from './task.js';

const FIXED_SETTINGS: Settings = {
  git: 'commit',
  review: false,
  home: 'tmp',
  noAsk: true,
  ask: false,
  acp: false,
};

export interface TaskContext {
  /** The user's work tree that the clone stands for. Its grants and its trusted config apply. */
  workTree?: string;
  /** The batch file, if it is in a project. Its limits then cannot raise those of a config. */
  projectFile?: string;
  /** From the command line. */
  flags?: Settings;
}

export function listTaskArguments({ prompt }: Task, preset: Preset): string[] {
  const { headless } = preset.arguments ?? {};
  if (!headless) {
    throw new SbxError('unsupported', `${preset.name} cannot run a task by itself. Choose another preset.`);
  }
  // The agent would take it for an option, or for a file to attach.
  return fillTemplate(headless, { prompt: /^[-@]/.test(prompt) ? ` ${prompt}` : prompt });
}

/** The request that `sbx run` would make in the user's repository, moved to the clone. */
export async function requestTask(
  task: Task,
  preset: Preset,
  clone: string,
  context: TaskContext,
  host: Host,
): Promise<RunRequest> {
  const { workTree, projectFile, flags = {} } = context;
  const given = [
    ...withoutOverridden(task.settings).map((settings) => ({ file: projectFile, settings })),
    { settings: flags },
  ];
  // readConfiguration checks the provider's name, and adds the rules and the token for gh.
  const [gh, provider] = [latestSetting(given, 'gh'), latestSetting(given, 'provider')];
  const project = workTree ?? clone;
  const cwd = isWithin(host.cwd, project) ? host.cwd : project;
  const read = await readConfiguration({ project, gh, provider }, { ...host, cwd }, preset);
  const configured = workTree ? read : withoutOwnGrants(read, clone);
  // Nobody is there to answer the agent. This is the lowest layer, so any config can turn it off.
  const defaults = { settings: { yolo: (preset.arguments?.yolo ?? preset.yolo) !== undefined } };
  const layers = [defaults, ...configured.layers, ...ruleListLayers(given), ...given].map((layer) =>
    moveToClone(layer, project, clone),
  );
  const isExposed = layers.some(({ settings }) =>
    settings.rw?.some((path) => isWithin(project, realPath(path))),
  );
  // A grant of a folder above must not make the user's work tree writable.
  if (workTree && isExposed) layers.push({ settings: { ro: [workTree] } });
  const PATH = [...writableHere(host), project].reduce(
    (path, folder) => withoutFolder(path, folder),
    host.environment.PATH,
  );
  const request = await decidePolicy(
    { preset, args: listTaskArguments(task, preset), isClone: true },
    { ...configured, project: clone, layers: [...layers, { settings: FIXED_SETTINGS }] },
    { ...host, cwd: clone, environment: { ...host.environment, PATH } },
  );
  refuseSigningIn(request, preset);
  return request;
}

/** Of the limits in files the strictest wins, so one at the top would otherwise beat the task's own. */
const withoutOverridden = (sections: Settings[]): Settings[] =>
  sections.map((section, index) => {
    const isOverridden = (key: keyof Settings): boolean =>
      !DEFINITIONS[key].list && sections.slice(index + 1).some((later) => later[key] !== undefined);
    return Object.fromEntries(
      Object.entries(section).filter(([key]) => !isOverridden(key as keyof Settings)),
    );
  });

/** A run would let the user sign in. A task's agent could only fail. */
function refuseSigningIn(
  { policy: { providers, secrets, hostPorts }, host }: RunRequest,
  { name }: Preset,
): void {
  const mayHaveModel = secrets.length + hostPorts.length > 0;
  if (mayHaveModel || providers.length === 0 || providers.some(({ mode }) => mode !== 'signing-in')) return;
  throw new SbxError(
    'no-provider',
    `${name} has no key, and no login for all projects. Set its key, or run: ${host.sbx} login ${name}`,
  );
}

/** Earlier sandboxes wrote the user's work tree, so no program is taken from there. */
const withoutFolder = (PATH: string | undefined, folder: string): string =>
  searchPath({ PATH })
    .filter((entry) => !lstat(entry) || !passesThrough(entry, [folder]))
    .join(':');

/** A repository that came from elsewhere only tightens, whatever is trusted at the clone's path. */
function withoutOwnGrants(configuration: Configuration, clone: string): Configuration {
  const layers = configuration.layers.map((layer) =>
    layer.file && isWithin(layer.file, clone) ? splitByEffect(layer, clone).tightening : layer,
  );
  const warnings = configuration.warnings.map((warning) =>
    warning.replaceAll(`${clone}/`, "the repository's ").replace(/ To review it: .*/, ''),
  );
  return { ...configuration, layers, warnings };
}

/** A path in the user's work tree means the same one in the clone, which lacks what is not committed. */
function moveToClone(layer: Layer, workTree: string, clone: string): Layer {
  const move = (paths?: string[]): string[] | undefined =>
    paths?.flatMap((path) => {
      const inside = [path, realPath(path)].find((each) => isWithin(each, workTree));
      if (!inside) return [path];
      const moved = join(clone, relative(workTree, inside));
      return lstat(moved) ? [moved] : [];
    });
  const { ro, rw, publish: _, ...rest } = layer.settings;
  return { ...layer, settings: { ...rest, ro: move(ro), rw: move(rw) } };
}
