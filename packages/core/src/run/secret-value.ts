import type { Renewal } from '@sbx/egress';
import { findWritablePath, runCredentialCommand, type CommandPlace } from '../host/credential-command.js';
import type { Environment } from '../model/host.js';
import type { SecretGrant } from '../model/policy.js';
import { renewCredential } from '../model/renewing-credential.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';

export interface SecretSources {
  place: CommandPlace;
  environment: Environment;
  notify?: (message: string) => void;
}

/** Picks the value out of what a command prints. */
type ReadOutput = (output: string) => string | undefined;

// Password managers print the secret first, and notes after it.
const readFirstLine: ReadOutput = (output) => output.split('\n')[0];

/** A secret's first value and, if its command is to run again, the way to the next. */
export async function readSecretValue(
  grant: SecretGrant,
  { place, environment, notify }: SecretSources,
  readOutput = readFirstLine,
): Promise<{ value: string; renewal?: Renewal }> {
  const { command, lifetimeMs } = grant;
  if (!command) return { value: checkValue(grant, environment[grant.variable]) };
  const run = async (when: 'at-start' | 'during-run') => {
    const output = await runCredentialCommand(command, place, when).catch((error: Error) =>
      refuse(grant, `is missing: its command ${error.message}. Run the command by itself to see why.`),
    );
    return checkValue(grant, readOutput(output));
  };
  const value = await run('at-start');
  if (lifetimeMs === undefined || grant.inside) return { value };
  const writable = findWritablePath(command, place);
  if (writable) {
    notify?.(
      `${grant.variable} will not be renewed: its command names ${printable(writable)}, which the sandbox can change. Move that out of the project.`,
    );
    return { value };
  }
  const withLifetime = (next: string) => ({ value: next, renewAt: Date.now() + lifetimeMs });
  const renewal = renewCredential(
    withLifetime(value),
    async () => withLifetime(await run('during-run')),
    (error) => notify?.(`could not renew a credential. ${error.message}`),
  );
  return { value, renewal };
}

function checkValue(grant: SecretGrant, text: string | undefined): string {
  const value = text?.trim();
  if (!value) {
    refuse(grant, grant.command ? 'is empty: its command printed nothing.' : 'is not set. Export it first.');
  }
  if (!/^[\x20-\x7e]+$/.test(value)) {
    refuse(grant, 'holds characters that no HTTP header can carry. Copy it again.');
  }
  return value;
}

function refuse({ source, variable }: SecretGrant, problem: string): never {
  throw new SbxError('bad-input', `${printable(source)}: ${variable} ${problem}`);
}
