import { expandPath } from '../host/paths.js';
import { isRecord, type KeyPath } from '../text/data-values.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { closest } from '../text/suggest.js';
import { DEFINITIONS, settingKeys } from './definitions.js';
import type { CommandSecret, Definition, Settings } from './settings.js';
import { readChoice, readSecret } from './values.js';

export interface CheckContext {
  /** What relative paths are relative to. */
  base: string;
  home: string;
  /** Gives the file, line and key of a value, as the start of a message. */
  locate: (path: KeyPath) => string;
}

const invalid = (message: string): SbxError => new SbxError('bad-input', message);

/** Checks settings from options, a config file or a library call, and returns them in canonical form. */
export function checkSettings(given: Record<string, unknown>, context: CheckContext): Settings {
  const at = <T>(path: KeyPath, check: () => T): T => {
    try {
      return check();
    } catch (error) {
      throw error instanceof SbxError ? invalid(`${context.locate(path)}: ${error.message}`) : error;
    }
  };
  const settings: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(given)) {
    const definition = at([key], () => definitionOf(key));
    if (value === undefined || value === null) continue;
    const checkOne = (item: unknown): unknown =>
      key === 'secret' && isRecord(item) ? checkCommandSecret(item) : checkValue(item, definition, context);
    const items = key === 'env' && isRecord(value) ? assignments(value) : [value].flat();
    at([key], () => refuseTooMany(items, definition));
    settings[key] = definition.list
      ? items.map((item, index) => at([key, index], () => checkOne(item)))
      : at([key], () => checkOne(value));
  }
  return settings as Settings;
}

function refuseTooMany(items: unknown[], { most = Infinity }: Definition): void {
  if (items.length > most) {
    throw invalid(`${items.length} entries are over the limit of ${most}. List fewer.`);
  }
}

function definitionOf(key: string): Definition {
  if (Object.hasOwn(DEFINITIONS, key)) return DEFINITIONS[key as keyof Settings];
  const match = closest(key, [...settingKeys(), 'presets']);
  throw invalid(
    `no such key. ${match ? `Did you mean ${match}?` : `The keys are: ${settingKeys().join(', ')}.`}`,
  );
}

const assignments = (variables: Record<string, unknown>): unknown[] =>
  Object.entries(variables).map(([name, value]) => {
    if (value === null) return name;
    return typeof value === 'object' ? value : `${name}=${String(value)}`;
  });

function checkValue(value: unknown, definition: Definition, context: CheckContext): unknown {
  if (!definition.value) {
    if (typeof value === 'boolean') return value;
    throw invalid(`${quoted(String(value))} is not true or false.`);
  }
  if (typeof value !== 'string' && typeof value !== 'number') {
    throw invalid(`expected one ${definition.value}. Put quotes around text that holds a colon or a star.`);
  }
  const text = String(value);
  if (text.trim() === '' || text.includes('\0')) {
    throw invalid(`${quoted(text)} is not a ${definition.value}.`);
  }
  if (definition.isPath) return expandPath(text, context.base, context.home);
  const unsupported = Object.entries(definition.unsupported ?? {}).find(
    ([name]) => name === text.trim().toLowerCase(),
  );
  if (unsupported) {
    throw invalid(
      `sbx cannot reach ${unsupported[1].title}. Choose from: ${definition.choices?.join(', ')}.`,
    );
  }
  if (definition.isExtensible) return text.trim().toLowerCase();
  if (definition.choices) return readChoice(text.trim(), definition.choices);
  return definition.read ? definition.read(keepsSpaces(definition) ? text : text.trim()) : text;
}

/** A variable's value and a file's name may begin or end with a space. */
const keepsSpaces = (definition: Definition): boolean =>
  definition === DEFINITIONS.env || definition.value === 'glob';

function checkCommandSecret({ name, host, command, ...rest }: Record<string, unknown>): CommandSecret {
  const words = [command].flat();
  const isCommand = words.length > 0 && words.every((word) => typeof word === 'string');
  if (typeof name !== 'string' || typeof host !== 'string' || !isCommand || Object.keys(rest).length > 0) {
    throw invalid('write NAME@HOST, or exactly the keys name, host and command.');
  }
  return { ...readSecret(`${name}@${host}`), command: command as string | string[] };
}
