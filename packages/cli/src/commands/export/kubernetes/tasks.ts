import type { Host } from '#core/internal/model.js';
import { keyVariables } from '#core/internal/policy.js';
import { bundledPresets, findPreset, type Preset } from '#core/internal/preset.js';
import { flagOf, latestSetting, readDuration, readSize, type Settings } from '#core/internal/settings.js';
import { attempt, messageOf, quoted, SbxError } from '#core/internal/text.js';
import type { BatchFile } from '../../batch/read-file.js';
import { listTaskArguments } from '../../batch/request.js';
import { isUrl, type Task } from '../../batch/task.js';
import type { StoredTask } from '../../pod/contract.js';
import { findUnusable, toPodSettings } from './options.js';
import type { PodNeeds } from './pod.js';

/** Shorter values are stand-ins such as "unused", which a prompt may well contain. */
const SHORTEST_KEY = 12;

export interface PodTask {
  stored: StoredTask;
  needs: PodNeeds;
  timeoutMs?: number;
}

const refuse = ({ locate }: BatchFile, task: Task, key: string, problem: string): SbxError =>
  new SbxError('bad-config', `${locate(task, key)}: ${problem}`);

/** The host and port of a task's repository. */
export function forgeOf(task: Task, batch: BatchFile): string {
  const advice = 'Give repo an HTTPS URL, such as https://github.com/acme/shop.git.';
  if (!isUrl(task.repo)) {
    throw refuse(batch, task, 'repo', `a pod cannot reach ${quoted(task.repo)} on this machine. ${advice}`);
  }
  const url = attempt(() => new URL(task.repo));
  // git reads a backslash or a missing slash otherwise than URL does.
  if (!url || !/^https:\/\/[^/\\]+\//.test(task.repo)) {
    throw refuse(batch, task, 'repo', `a pod signs in with a token, which takes HTTPS. ${advice}`);
  }
  if (url.username || url.search || url.hash) {
    const problem =
      'this URL has a user name or a query, which may be a token. Remove it, and use --git-secret.';
    throw refuse(batch, task, 'repo', problem);
  }
  return url.host;
}

/** The agents that the image needs. */
export async function listPresets(batch: BatchFile, host: Host): Promise<Preset[]> {
  const presets = new Map<string, Preset>();
  for (const task of new Map(batch.tasks.map((each) => [each.preset, each])).values()) {
    try {
      const preset = await findPreset(task.preset, host);
      listTaskArguments(task, preset);
      if (!bundledPresets().some((entry) => entry.preset.name === preset.name)) {
        throw new Error(
          `${preset.name} does not come with sbx, so the image would lack it. Choose one that does.`,
        );
      }
      presets.set(preset.name, preset);
    } catch (error) {
      throw refuse(batch, task, 'preset', messageOf(error));
    }
  }
  return [...presets.values()];
}

/** The tasks as pods get them, and the variables whose values were left out. Throws for what a pod cannot do. */
export function toPodTasks(
  batch: BatchFile,
  flags: Settings,
  gitSecrets: Map<string, string>,
  host: Host,
): { tasks: PodTask[]; withheld: string[] } {
  const withheld = new Set<string>();
  // Tasks share their settings, and converting may read a file.
  const converted = new Map<Settings, Settings>();
  const convert = (settings: Settings, task: Task): Settings => {
    const known = converted.get(settings);
    if (known) return known;
    const { key, problem } = findUnusable(settings) ?? {};
    if (key && settings === flags) throw new SbxError('bad-input', `${flagOf(key)}: ${problem}.`);
    if (key) throw refuse(batch, task, key, `${problem}.`);
    const result = toPodSettings(settings, withheld, host);
    converted.set(settings, result);
    return result;
  };
  const keys = keyVariables()
    .map((name) => ({ name, value: host.environment[name]?.trim() ?? '' }))
    .filter(({ value }) => value.length >= SHORTEST_KEY);

  const tasks = batch.tasks.map((task): PodTask => {
    for (const field of ['prompt', 'check'] as const) {
      const key = keys.find(({ value }) => task[field]?.includes(value));
      if (key) {
        throw refuse(
          batch,
          task,
          field,
          `it holds the value of ${key.name}, and an export holds no key. Remove it.`,
        );
      }
    }
    const layers = [...task.settings, flags].map((settings) => ({ settings }));
    const settings = layers
      .map((layer) => convert(layer.settings, task))
      .filter((each) => Object.keys(each).length > 0);
    const [memory, timeout] = [latestSetting(layers, 'memory'), latestSetting(layers, 'timeout')];
    const needs = {
      gitSecret: gitSecrets.get(forgeOf(task, batch))!,
      memoryBytes: memory === undefined ? undefined : readSize(memory),
      cpus: latestSetting(layers, 'cpus'),
      pids: latestSetting(layers, 'pids'),
    };
    const timeoutMs = timeout === undefined ? undefined : readDuration(timeout);
    return { stored: { version: 1, ...task, settings }, needs, timeoutMs };
  });
  return { tasks, withheld: [...withheld] };
}
