import { systemLookup } from '../dial/resolver.js';
import type { WarmUpOptions } from '../options.js';
import { parseAuthority } from '../rules/host.js';
import type { Services } from '../services.js';
import { rehearseRequest } from './rehearse.js';

/** Does the work that the first intercepted request would wait for. */
export async function warmUp({ http, router }: Services, { dial }: WarmUpOptions): Promise<void> {
  const server = await http();
  const expected = dial === undefined ? undefined : parseAuthority(dial, 443);
  const prepare = async (): Promise<void> => {
    await server.warmUp();
    await rehearseRequest();
    await router.loadVerifier();
  };
  await Promise.all([
    expected && server.dialAhead({ protocol: 'tcp', ...expected }),
    // The system loads its resolver at the first lookup, and answers this one by itself.
    systemLookup('localhost'),
    prepare(),
  ]);
}
