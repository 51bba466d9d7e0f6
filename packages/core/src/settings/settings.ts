import type { BackendName } from '../model/backend.js';

/** A token for one host whose value comes from a command, such as a password manager's. */
export interface CommandSecret {
  name: string;
  host: string;
  /** A program and its arguments, or one line for the shell. */
  command: string | string[];
}

/** What a user can ask for. The keys are the options of `sbx run`, camel-cased. */
export interface Settings {
  provider?: string[];
  model?: string;
  allow?: string[];
  deny?: string[];
  allowFrom?: string[];
  allowPrivate?: string[];
  with?: string[];
  hostPort?: number[];
  /** A port, `'HOST:INSIDE'` or `'auto'`. */
  publish?: (number | string)[];
  ask?: boolean;
  noAsk?: boolean;
  project?: string;
  ro?: string[];
  rw?: string[];
  hide?: string[];
  reveal?: string[];
  revealVar?: string[];
  cache?: string[];
  env?: string[];
  envFrom?: string[];
  secret?: (string | CommandSecret)[];
  noIntercept?: string[];
  noCapture?: boolean;
  home?: 'project' | 'agent' | 'tmp';
  conversations?: boolean;
  git?: 'read-only' | 'commit' | 'push';
  gh?: boolean;
  review?: boolean;
  backend?: BackendName;
  image?: string;
  containerRuntime?: string;
  rootfs?: string;
  nested?: boolean;
  memory?: string;
  cpus?: number;
  pids?: number;
  yolo?: boolean;
  acp?: boolean;
  quiet?: boolean;
  timeout?: string;
  maxTokens?: number;
  maxRequests?: number;
}

/** Settings from one place. Lists add up across layers; for single values the last layer wins. */
export interface Layer {
  /** The config file, or undefined for the command line. */
  file?: string;
  /** Set for the `presets.<name>` section of a file. */
  preset?: string;
  settings: Settings;
}

export type ListKey = {
  [Key in keyof Settings]-?: NonNullable<Settings[Key]> extends unknown[] ? Key : never;
}[keyof Settings];

export const flagOf = (key: string): string =>
  `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** Every value of a list setting, with where it came from. */
export function collectSetting<Key extends ListKey>(
  layers: Layer[],
  key: Key,
): { value: NonNullable<Settings[Key]>[number]; source: string }[] {
  return layers.flatMap(({ file, settings }) =>
    (settings[key] ?? []).map((value) => ({ value, source: file ?? flagOf(key) })),
  );
}

export const latestSetting = <Key extends keyof Settings>(layers: Layer[], key: Key): Settings[Key] =>
  layers.findLast(({ settings }) => settings[key] !== undefined)?.settings[key];
