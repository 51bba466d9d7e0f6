// Agents write a credential as itself, or as a reference to a variable, a file or a command.
import { isCredential, judgeName, redactText } from '../model/credential-rules.js';
import type { Environment } from '../model/host.js';
import type { AddedHeader, CredentialSource } from '../model/provider.js';
import { isSettableHeader } from '../settings/own-providers.js';
import { quoted } from '../text/printable.js';

/** Stops the resolving of a route. Its message ends the sentence "sbx cannot follow it: ". */
export class RouteObstacle extends Error {}

/** Stops at a setting from a file that sbx cannot rely on. */
export function refuseDoubtfulFile(
  setting: string,
  { file, problem }: { file?: string; problem?: string },
): void {
  if (problem) throw new RouteObstacle(`${setting} is in ${file}, which ${problem}`);
}

const REFERENCE = /\$([A-Z_][A-Z\d_]*)|\$\{(\w+)\}|\{env:(\w+)\}/g;
const COMMAND = /^!(.+)$|^\$\((.+)\)$/s;
const FILE = /^\{file:(.+)\}$/;
const SCHEME = /^(Bearer|Basic|Token) +/i;

/** Masking such a key would garble the model's replies, and it protects nothing. */
export const isDummyKey = (key: string): boolean =>
  key.length < 5 ||
  /^(sk-)?(dummy|unused|empty|ollama|lm-?studio|local|any(thing)?|not?[-_ ]?(key[-_ ]?)?(needed|required)?)([-_ ]?key)?$/i.test(
    key,
  );

/** Gathers one provider's credentials. Each gets a variable name of its own, under which its value is kept. */
export class CredentialSources {
  readonly values: Record<string, string> = {};
  readonly #prefix: string;
  readonly #environment: Environment;

  constructor(provider: string, environment: Environment) {
    this.#prefix = `SBX_${provider.toUpperCase().replace(/\W/g, '_')}`;
    this.#environment = environment;
  }

  nameFor(purpose: string): string {
    return `${this.#prefix}_${purpose.toUpperCase().replace(/\W/g, '_')}`;
  }

  keep(purpose: string, value: string): CredentialSource {
    const variable = this.nameFor(purpose);
    this.values[variable] = value;
    return { variable };
  }

  /** `folder` is what the path of a file is relative to. */
  read(purpose: string, text: string, folder: string): CredentialSource {
    const variable = this.nameFor(purpose);
    const [, exclaimed, substituted] = COMMAND.exec(text) ?? [];
    const command = exclaimed ?? substituted;
    if (command) return { variable, command };
    const path = FILE.exec(text)?.[1]?.replace(/^~(?=\/)/, this.#environment.HOME ?? '~');
    if (path) return { variable, command: ['cat', path.startsWith('/') ? path : `${folder}/${path}`] };
    if (/\$\(|\{file:/.test(text)) {
      throw new RouteObstacle(
        `its ${purpose} mixes text with a command or a file. Have one command print all of it`,
      );
    }
    return this.keep(
      purpose,
      text.replace(REFERENCE, (_, bare, braced, tagged) => this.readVariable(bare ?? braced ?? tagged)),
    );
  }

  readVariable(name: string): string {
    const value = this.#environment[name]?.trim();
    if (!value) throw new RouteObstacle(`it needs ${name}, which is not set. Export it first`);
    return value;
  }

  /** Without a `folder` the text is taken as it stands. */
  readHeader(header: string, text: string, folder?: string): AddedHeader {
    if (!isSettableHeader(header)) throw new RouteObstacle(`sbx cannot set the header ${quoted(header)}`);
    const prefix = SCHEME.exec(text)?.[0] ?? '';
    const purpose = `${header} header`;
    const rest = text.slice(prefix.length);
    const source = folder === undefined ? this.keep(purpose, rest) : this.read(purpose, rest, folder);
    const value = this.values[source.variable];
    const isPublic =
      value !== undefined && (isDummyKey(value) || (!prefix && !mayBeCredential(header, value)));
    return { ...source, header: header.toLowerCase(), prefix, isPublic };
  }
}

/** It errs towards yes, which only has the value masked in replies. */
const mayBeCredential = (header: string, value: string): boolean =>
  !/-beta$/i.test(header) &&
  (judgeName(header) !== 'none' ||
    value.length >= 20 ||
    isCredential(value, 'possible') ||
    redactText(value) !== value);

/** `Name: value` pairs, one to a line or, for some agents, with commas between. */
export function splitHeaders(text: string, separator: 'line' | 'comma'): [string, string][] {
  const pairs = text.split(separator === 'line' ? /\r?\n|\\n/ : /,(?=\s*[\w-]+\s*:)/);
  return pairs.flatMap((pair): [string, string][] => {
    const colon = pair.indexOf(':');
    const [name, value] = [pair.slice(0, colon).trim(), pair.slice(colon + 1).trim()];
    return colon > 0 && name && value ? [[name, value]] : [];
  });
}
