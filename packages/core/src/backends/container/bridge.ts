import { inlineBundle } from '../../host/inline.js';

/** What the host asks of the bridge. `place` is a further command's own meeting place. */
export type Question =
  | { ask: 'survey'; paths: string[]; program?: string }
  | { ask: 'dial'; socket: string }
  | { ask: 'prepare'; variables: string; hasTerminal: boolean; place?: string }
  | { ask: 'listen'; address: string; port: number }
  | { ask: 'connect'; port: number }
  | { ask: 'listeners' }
  | { ask: 'memoryEvents' }
  | { ask: 'signal'; name: NodeJS.Signals; place?: string }
  | { ask: 'resume' };

/** What the bridge tells the host. Once the command runs, it could be the one speaking. */
export type Report = { accepted?: number; stopped?: boolean };

/** The container as it is before the command runs. */
export interface ContainerFacts {
  /** For each path that was asked for. Empty where it is missing or behind a link. */
  inodes: string[];
  /** The same paths without links. Empty where one is missing. */
  realPaths: string[];
  mountTable: string;
  hasProgram: boolean;
  arch: string;
  libc: 'glibc' | 'musl';
}

/** The in-memory folder that the bridge shares with start-command.sh and run-as-job.sh, which name it too. */
export const MEETING_PLACE = '/dev/shm/.sbx';

/** The program that holds a container open, and ends it when the host lets go of its standard input. */
export const bridgeProgram = (): string => inlineBundle('./bridge-program.ts', import.meta.url);
