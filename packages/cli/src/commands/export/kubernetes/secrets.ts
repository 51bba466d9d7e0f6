import type { Host } from '#core/internal/model.js';
import { abridged, attempt, quoted, SbxError } from '#core/internal/text.js';
import { looksSecret } from '../looks-secret.js';

const OBJECT_NAME = /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;

/** The message leaves the text out, since it may be the key itself. */
export function readSecretName(text: string, flag: string, host: Host): string {
  if (text.length <= 253 && OBJECT_NAME.test(text) && !looksSecret('', text, host)) return text;
  throw new SbxError(
    'bad-input',
    `${flag} takes the name of a Kubernetes Secret, not its content. Use lower-case words and dashes, such as my-secret.`,
  );
}

/** The Secret for each of these forges, from `--git-secret [HOST=]NAME`. */
export function readGitSecrets(
  given: string[],
  forges: string[],
  keySecret: string,
  host: Host,
): Map<string, string> {
  const secrets = new Map<string, string>();
  for (const entry of given) {
    const split = entry.indexOf('=');
    const name = readSecretName(entry.slice(split + 1), '--git-secret', host);
    if (name === keySecret) {
      throw refuse(
        `${quoted(name)} is also the --key-secret, which the agent's container gets whole. Use two Secrets.`,
      );
    }
    if (split < 0 && forges.length > 1) {
      throw refuse(
        `the tasks are on ${abridged(forges, 4)}, and a token is for one. Give HOST=NAME for each.`,
      );
    }
    const forge = split < 0 ? forges[0] : attempt(() => new URL(`https://${entry.slice(0, split)}`).host);
    if (!forge || !forges.includes(forge)) {
      throw refuse(`no task is on the host before =${name}. They are on ${abridged(forges, 4)}.`);
    }
    if (secrets.has(forge)) throw refuse(`${forge} has two Secrets. Remove one.`);
    secrets.set(forge, name);
  }
  const missing = forges.find((forge) => !secrets.has(forge));
  if (missing) throw refuse(`no Secret holds a token for ${missing}. Add --git-secret ${missing}=NAME.`);
  return secrets;
}

const refuse = (problem: string): SbxError => new SbxError('bad-input', `--git-secret: ${problem}`);
