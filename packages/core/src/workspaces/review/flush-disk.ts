import { execFile } from 'node:child_process';
import { statfsSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { findSystemProgram } from '../../host/programs.js';
import { attempt } from '../../text/errors.js';

/** ext4, XFS and Btrfs. On others, such as FUSE, syncfs() may return before the data is safe. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e];

/** One wait for all that was written to a file system, in place of one for each file. */
export interface DiskFlush {
  device: number;
  flush: () => Promise<unknown>;
}

/** Node has no syncfs(), so this needs the system's `sync`. */
export function findDiskFlush(folder: string): DiskFlush | undefined {
  const type = attempt(() => statfsSync(folder).type) ?? 0;
  const program =
    process.platform === 'linux' && LOCAL_FILE_SYSTEMS.includes(type) && findSystemProgram('sync');
  if (!program) return undefined;
  return {
    device: statSync(folder).dev,
    flush: () => promisify(execFile)(program, ['-f', folder], { env: {}, cwd: '/' }),
  };
}
