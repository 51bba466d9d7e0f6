import type { HomeFiles } from './policy.js';

/** A part of the user's set-up that a run does not have. It never holds a secret's value. */
export interface LeftBehind {
  kind: 'mcp-host' | 'mcp-token' | 'path' | 'conversations' | 'variable';
  /** What it is, as a phrase. */
  what: string;
  /** Why it stays behind, which is also what the grant would expose. */
  why: string;
  /** The setting that brings it in, by its config key. Missing when none can. */
  grant?: { option: 'allow' | 'hostPort' | 'ro' | 'env' | 'conversations'; value: string | number | true };
}

/** A word in the user's settings that may be a path. */
export interface NamedPath {
  word: string;
  /** The settings file, as a path in the home and on the host. */
  path: string;
  file: string;
  role: 'command' | 'server' | 'plugin';
}

/** What the agent's user-level settings ask for. */
export interface AgentSetup {
  /** Settings to merge into the private home. A token is a slot, named as the variable of its placeholder. */
  settings: HomeFiles;
  tokenSlots: string[];
  /** By path in the home: the fields that `settings` replaces in a file that is also copied whole. */
  replaced: Record<string, string[][]>;
  named: NamedPath[];
  bringsConversations: boolean;
  leftBehind: LeftBehind[];
  /** What comes in that the user may not expect. */
  notices: string[];
}
