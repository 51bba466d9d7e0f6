import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

export const stateOf = (me) => join(me.home, '.local/state/sbx');

/** The files in any private home that hold one of these texts. */
export function findInHomes(me, texts) {
  const script = 'grep -rlFf - "$1" || test $? = 1';
  const options = { input: texts.join('\n'), encoding: 'utf8' } as const;
  return execFileSync('sh', ['-c', script, 'sh', join(stateOf(me), 'homes')], options)
    .split('\n')
    .filter(Boolean);
}

export function assertHoldsNone(text, tokens, label) {
  assert.ok(tokens.length > 0);
  assert.deepEqual(
    tokens.filter((token) => text.includes(token)),
    [],
    label,
  );
}
