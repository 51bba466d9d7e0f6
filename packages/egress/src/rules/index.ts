export type { Decision, NetworkPolicy, Reason, RuleEntry, Verdict } from './decision.js';
export { RuleError } from './error.js';
export { explain, type Explanation } from './explain.js';
export type { HostPattern } from './pattern.js';
export { compilePolicy } from './policy.js';
export { parseRule, type Rule } from './rule.js';
export { parseTarget, type Target } from './target.js';
