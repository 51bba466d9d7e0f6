import type { Secret } from '@sbx/egress';
import { hostOnlyPath } from '../host/programs.js';
import type { SecretGrant } from '../model/policy.js';
import type { RunRequest } from '../policy/request.js';
import { placeholderFor } from '../policy/secrets.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';

export interface Keys {
  /** For the proxy. */
  secrets: Secret[];
  /** For the sandbox: placeholders, but for keys that the user chose to have inside. */
  variables: Record<string, string>;
}

/** Reads the values of a policy's secrets. From here they go to the proxy's memory and nowhere else. */
export async function readKeys(request: RunRequest): Promise<Keys> {
  const keys: Keys = { secrets: [], variables: {} };
  for (const [index, grant] of request.policy.secrets.entries()) {
    const value = await valueOf(grant, request);
    const placeholder = grant.inside ? value : placeholderFor(value, index);
    keys.variables[grant.name] = placeholder;
    if (!grant.inside) {
      keys.secrets.push(...grant.hosts.map((host) => ({ host, value, placeholder, header: grant.header })));
    }
  }
  return keys;
}

async function valueOf({ variable, command, source }: SecretGrant, request: RunRequest): Promise<string> {
  const refuse = (problem: string): never => {
    throw new SbxError('bad-input', `${printable(source)}: ${variable} ${problem}`);
  };
  const value = (command ? await ask(command, request, refuse) : request.keyEnvironment[variable])?.trim();
  if (!value) {
    return refuse(command ? 'is empty: its command printed nothing.' : 'is not set. Export it first.');
  }
  return /^[\x20-\x7e]+$/.test(value)
    ? value
    : refuse('holds characters that no HTTP header can carry. Copy it again.');
}

async function ask(
  command: string | string[],
  { host, project }: RunRequest,
  refuse: (problem: string) => never,
): Promise<string> {
  const { execa } = await import('execa');
  const [program = '', ...args] = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
  const env = { ...host.environment, PATH: hostOnlyPath(host.environment, project) };
  // It may ask for a passphrase, so it keeps the terminal.
  const stdin = process.getBuiltinModule('node:tty').isatty(0) ? 'inherit' : 'ignore';
  const result = await execa(program, args, {
    cwd: host.home,
    env,
    extendEnv: false,
    stdin,
    stderr: 'inherit',
    reject: false,
  });
  if (result.failed) {
    refuse(
      `is missing: its command failed (${result.exitCode ?? result.code}). Run the command by itself to see why.`,
    );
  }
  // Password managers print the secret first, and notes after it.
  return result.stdout.split('\n')[0] ?? '';
}
