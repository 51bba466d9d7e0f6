/** One setting that `sbx init` offers to save. */
export interface Proposal {
  /** Its config key. No key here takes a path or a variable of the shell. */
  option: 'cache' | 'with' | 'allow' | 'hostPort' | 'revealVar' | 'publish' | 'nested' | 'git';
  value: string | number | true;
  /** What it is for, and what it exposes. */
  effect: string;
}
