import { parse } from 'dotenv';
import { matchesGlob } from '#egress/rules/path.js';
import { PUBLIC_PREFIXES } from '../../catalog/project-signs.js';
import { peekBytes } from '../../host/read-file.js';
import { decodeText } from '../../host/text-file.js';
import type { LeftBehind } from '../../model/agent-setup.js';
import { judgeName, redactText } from '../../model/credential-rules.js';
import type { Plan } from '../../model/plan.js';
import type { Proposal } from '../../model/proposal.js';
import { isHiddenVariableFile } from '../../project/hidden-variables.js';
import { abridged } from '../../text/printable.js';

const MAX_SINGLE_NAMES = 8;

/** Proposes a public prefix as a whole, or its harmless names alone if one of its variables looks like a secret. */
export function proposePublicVariables({ mounts, policy }: Plan): {
  proposals: Proposal[];
  leftBehind: LeftBehind[];
} {
  const isShown = (name: string): boolean =>
    policy.revealVariables.some(({ pattern }) => matchesGlob(pattern, name));
  const variables = mounts
    .filter(isHiddenVariableFile)
    .flatMap(({ path }) =>
      Object.entries(parse(decodeText(peekBytes(path, { follow: false }) ?? Buffer.alloc(0)))),
    )
    .filter(([name]) => !isShown(name));
  const secret = new Set(variables.filter(looksSecret).map(([name]) => name));
  const hidden = new Set(variables.map(([name]) => name));

  const proposals = PUBLIC_PREFIXES.flatMap((prefix): Proposal[] => {
    const names = [...hidden].filter((name) => name.startsWith(prefix));
    const harmless = names.filter((name) => !secret.has(name));
    if (harmless.length === 0) return [];
    const isWhole = harmless.length === names.length;
    const offered = isWhole ? harmless : harmless.slice(0, MAX_SINGLE_NAMES);
    for (const name of offered) hidden.delete(name);
    if (!isWhole) {
      return offered.map((value) => ({
        option: 'revealVar',
        value,
        effect: 'shows it in hidden .env files',
      }));
    }
    const effect = `shows ${abridged(names, 2)} in hidden .env files, and any that you add`;
    return [{ option: 'revealVar', value: `${prefix}*`, effect }];
  });
  if (hidden.size === 0) return { proposals, leftBehind: [] };
  const what = `the value of ${abridged([...hidden], 3)}`;
  return { proposals, leftBehind: [{ kind: 'variable', what, why: 'it may be secret (see --reveal-var)' }] };
}

/** The word PUBLIC in a name does not clear it here: people put real secrets under these prefixes. */
const looksSecret = ([name, value]: [string, string]): boolean =>
  !/^\w{1,80}$/.test(name) ||
  judgeName(name.replaceAll('PUBLIC_', '')) !== 'none' ||
  redactText(value) !== value;
