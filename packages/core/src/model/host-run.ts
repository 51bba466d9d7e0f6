/** A project path, at any depth, that a tool on the host executes later. */
export interface HostRunFile {
  /** A part may be `*.ending`. */
  path: string;
  why: string;
  /** Ordinary work changes it, so it stays writable and a change is reported. */
  editable?: boolean;
  /** It counts only from the project's root. The empty path is then the whole project. */
  atRoot?: boolean;
  /** The row counts only for a variable file that sets one of these. `NAME_*` stands for an agent's prefix. */
  variables?: string[];
}

export interface HostRunFinding {
  /** Relative to the project. */
  path: string;
  why: string;
  kind: 'protected' | 'editable' | 'variables' | 'git' | 'bare-git' | 'launcher' | 'unchecked';
  /** Differs when the file has changed in a way that matters. */
  fingerprint: string;
  /** The target, if it is a link that should not change. */
  link?: string;
  /** Recognises a read-only file or folder after the host has moved it. */
  identity?: string;
}

/** A finding from before the run. The record of a killed run has only some of its fields. */
export type EarlierFinding = Pick<HostRunFinding, 'path'> & Partial<HostRunFinding>;

/** A host-run file that appeared or changed during a run. */
export interface HostRunChange {
  path: string;
  change: 'new' | 'changed';
  why: string;
  setAside: SetAside[];
  /** Why it is still in place, when it should have been set aside. */
  failure?: string;
}

/** A file moved out of the project. Moving it back restores it. */
export interface SetAside {
  path: string;
  keptAt: string;
  /** The link that it had replaced is back at `path`, and must be removed first. */
  isLinkRestored?: boolean;
}
