import { systemLookup } from '../dial/resolver.js';
import type { Services } from '../services.js';
import { rehearseRequest } from './rehearse.js';

/** Does the work that the first intercepted request would wait for. It opens no connection. */
export async function warmUp({ http, router }: Services): Promise<void> {
  await (await http()).warmUp();
  await router.loadVerifier();
  // The system loads its resolver at the first lookup, and answers this one by itself.
  await Promise.all([rehearseRequest(), systemLookup('localhost')]);
}
