export { getProvider, needsLogin, keyVariables, PROVIDERS } from '../catalog/providers.js';
export { QUIRKS } from '../catalog/quirks.js';
export { hostOfRule, providerAccess, ruleEntries } from '../policy/provider-access.js';
export type { RunRequest } from '../policy/request.js';
export { placeholderFor } from '../policy/secrets.js';
