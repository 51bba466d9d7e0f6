import { hostOfRule, needsLogin, providerAccess, PROVIDERS } from '#core/internal/policy.js';
import { createLab, type Lab } from '../lab/create-lab.js';
import { createProvider } from '../provider/create-provider.js';

/** A lab in which the mock answers for every provider that takes a key, and the rules that reach it. */
export async function openMockInternet(): Promise<{ lab: Lab; rules: string[] }> {
  const rules = Object.entries(PROVIDERS)
    .filter(([, provider]) => !needsLogin(provider) && !provider.localPort && provider.keys.length > 0)
    .flatMap(([name, provider]) => {
      const { allow } = providerAccess(
        { name, provider, mode: 'keyless', source: 'learn', chosenBy: 'option' },
        {},
      );
      return allow.map(({ rule }) => rule);
    });
  const { handler } = createProvider({ command: 'echo hello' });
  const lab = await createLab();
  await Promise.all([...new Set(rules.map(hostOfRule))].map((host) => lab.serve(host, handler)));
  return { lab, rules };
}
