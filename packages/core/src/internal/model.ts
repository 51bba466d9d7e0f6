export { arrangeMounts, pinnedFolders } from '../model/arrange-mounts.js';
export type { Check } from '../model/backend.js';
export { hasFailure } from '../model/commits.js';
export type { Host } from '../model/host.js';
export { ancestors, isWithin, isWithinAny } from '../model/paths.js';
export type { Mount } from '../model/plan.js';
export type { HomeFiles, Policy, ProviderChoice } from '../model/policy.js';
export type { Provider } from '../model/provider.js';
export type { Sandbox } from '../model/sandbox.js';
