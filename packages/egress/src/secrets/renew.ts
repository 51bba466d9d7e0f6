import type { Renewal, Secret } from '../options.js';

// A replaced value may still be valid, so replies are checked for it too. Each one makes masking slower.
const REMEMBERED_VALUES = 16;

const pastValues = new WeakMap<Renewal, string[]>();

/** The secrets with the values that they have now. */
export function readCurrentSecrets(secrets: Secret[]): Promise<Secret[]> {
  return Promise.all(
    secrets.map(async (secret) => {
      const { renewal } = secret;
      if (!renewal) return secret;
      const value = (await renewal.current()).trim();
      if (!/^[ -~]+$/.test(value)) throw new Error('the renewed secret is not one line of ASCII');
      const others = (pastValues.get(renewal) ?? [secret.value]).filter((past) => past !== value);
      pastValues.set(renewal, [...others, value].slice(-REMEMBERED_VALUES));
      return { ...secret, value };
    }),
  );
}

/** Reports a 401. Returns the secrets to try again with, unless none has changed. */
export async function renewRejectedSecrets(sent: Secret[]): Promise<Secret[] | undefined> {
  try {
    for (const { renewal, value } of sent) await renewal?.rejected(value);
    const renewed = await readCurrentSecrets(sent);
    return renewed.some(({ value }, index) => value !== sent[index]!.value) ? renewed : undefined;
  } catch {
    // The server's own 401 tells the client more than a failed renewal would.
    return undefined;
  }
}

export function listPastValues(secrets: Secret[]): string[] {
  return secrets.flatMap(({ renewal }) => (renewal && pastValues.get(renewal)) ?? []);
}
