export const BRANCHES = 'refs/heads/';

export interface Repository {
  /** Missing for a bare repository. */
  workTree?: string;
  gitFolder: string;
  /** Holds the objects, refs and config. Differs from `gitFolder` in a linked worktree. */
  commonFolder: string;
  /** Object stores that it borrows from. */
  alternates: string[];
}
