import { CLOUDS } from '../catalog/clouds.js';
import { findBaseUrlProblem, LIKE_CHOICES } from '../catalog/gateways.js';
import { PROVIDERS } from '../catalog/providers.js';
import { isRecord, type KeyPath } from '../text/data-values.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';

/** A `providers.NAME` entry of the user's config. */
export interface OwnProvider {
  name: string;
  file: string;
  like: string;
  baseUrl: string;
  key?: string;
  command?: string | string[];
  headers: Record<string, string>;
}

const FIELDS = ['like', 'baseUrl', 'key', 'command', 'headers'];

/** Checks the `providers` section of a config file. No message repeats a value that may be a credential. */
export function checkOwnProviders(
  section: Record<string, unknown>,
  file: string,
  locate: (path: KeyPath) => string,
): OwnProvider[] {
  return Object.entries(section).map(([name, entry]) => {
    const refuse = (path: KeyPath, problem: string): SbxError =>
      new SbxError('bad-config', `${locate([name, ...path])}: ${problem}`);
    if (!/^[a-z][a-z\d_-]*$/.test(name)) {
      throw refuse([], 'write a name of lower-case letters, digits and dashes.');
    }
    if (Object.hasOwn(PROVIDERS, name) || Object.hasOwn(CLOUDS, name)) {
      throw refuse([], `sbx has a provider of this name. Choose another, such as my-${name}.`);
    }
    if (!isRecord(entry)) throw refuse([], 'expected like, baseUrl, and key or command.');
    const unknown = Object.keys(entry).find((field) => !FIELDS.includes(field));
    if (unknown) throw refuse([unknown], `no such key. ${suggestion(unknown, FIELDS)}`);

    const { like, baseUrl, key, command, headers = {} } = entry;
    if (like === undefined) throw refuse([], `add like, with one of: ${LIKE_CHOICES.join(', ')}.`);
    if (typeof like !== 'string' || !LIKE_CHOICES.includes(like)) {
      throw refuse(['like'], `${quoted(String(like))} is not one of: ${LIKE_CHOICES.join(', ')}.`);
    }
    if (typeof baseUrl !== 'string') throw refuse([], 'add baseUrl, such as https://llm.example.com/v1.');
    const problem = findBaseUrlProblem(baseUrl);
    if (problem) throw refuse(['baseUrl'], `it ${problem}.`);
    if (key !== undefined && command !== undefined) {
      throw refuse([], 'it has both key and command. Keep one.');
    }
    if (key !== undefined && !(typeof key === 'string' && /^[A-Z_][A-Z\d_]*$/.test(key))) {
      throw refuse(['key'], 'write the name of the variable that holds the key, such as CORP_API_KEY.');
    }
    if (command !== undefined && !isCommand(command)) {
      throw refuse(['command'], 'write one line for the shell, or a list of a program and its arguments.');
    }
    if (!isRecord(headers)) throw refuse(['headers'], 'expected names with values, such as "X-Team: blue".');
    for (const [header, value] of Object.entries(headers)) {
      if (!isSettableHeader(header)) {
        throw refuse(['headers', header], 'sbx cannot set a header of this name.');
      }
      if (typeof value === 'number') {
        throw refuse(
          ['headers', header],
          'put the number in quotes. Unquoted, 1.10 is read as 1.1, and 007 as 7.',
        );
      }
      if (!/^(string|boolean)$/.test(typeof value)) {
        throw refuse(['headers', header], 'expected text, or $VARIABLE.');
      }
    }
    const texts = Object.entries(headers).map(([header, value]) => [header, String(value)] as const);
    return { name, file, like, baseUrl, key, command, headers: Object.fromEntries(texts) };
  });
}

function isCommand(command: unknown): command is string | string[] {
  const words = [command].flat();
  return Boolean(words[0]) && words.every((word) => typeof word === 'string');
}

/** The others say where a request goes or how it is framed, which is the proxy's to say. */
export const isSettableHeader = (name: string): boolean =>
  /^[\w-]+$/.test(name) &&
  !/^(host|connection|keep-alive|upgrade|te|expect|content-length|(transfer|accept)-encoding)$/i.test(name);
