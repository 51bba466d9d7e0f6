import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { checkout } from '../support/machine.ts';

export function installEngines() {
  execFileSync(join(checkout, 'scripts/install-test-engines'), { stdio: ['ignore', 2, 2] });
}
