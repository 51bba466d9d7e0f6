export type Environment = Record<string, string | undefined>;

/** The user's side of a run. Everything that depends on who and where the user is starts from here. */
export interface Host {
  environment: Environment;
  cwd: string;
  /** The real path of the user's home. The private home takes the same path inside. */
  home: string;
  user: { name: string; uid: number; gid: number };
  folders: { config: string; state: string; data: string };
  /** How hints spell the sbx command, so that they work the way the user started it. */
  sbx: string;
}
