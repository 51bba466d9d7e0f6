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

/** How one setting is written, checked and shown in help. */
export interface Definition {
  group: string;
  help: string;
  /** The name of the value in help. A setting without one is a switch. */
  value?: string;
  list?: true;
  choices?: readonly string[];
  /** The user's config can add to `choices`, so a value is checked once that is read. */
  isExtensible?: true;
  /** Values that users expect and that sbx cannot serve, each with its title. */
  unsupported?: Record<string, { title: string }>;
  isPath?: true;
  /** The longest list that one file or command line may give. */
  most?: number;
  /** Checks a value and returns its canonical form. */
  read?: (text: string) => string | number;
  /** Whether a project's file may apply this value without trust. */
  tightens?: (value: unknown, project: string) => boolean;
  /** Turns a limit into a number. When several config files set it, the smallest wins. */
  measure?: (text: string) => number;
  /** Set for a key that a project's file may never use, and says why. */
  notInProject?: string;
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
