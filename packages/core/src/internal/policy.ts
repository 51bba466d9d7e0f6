export { getProvider, needsLogin, keyVariables, PROVIDERS } from '../catalog/providers.js';
export { catalogueOf } from '../preset/catalogue-of.js';
export { QUIRKS } from '../catalog/quirks.js';
export { hostOfRule, providerAccess, ruleEntries, takesModel } from '../policy/provider-access.js';
export type { RunRequest } from '../policy/request.js';
export { placeholderFor } from '../policy/secrets.js';
