import { join } from 'node:path';
import { nameRepository, type Task, type TaskFolders } from '../batch/task.js';
import type { Volume } from './contract.js';

export interface PodFolders extends TaskFolders {
  /** The bare copy of the repository. */
  source: string;
}

/** Each lies below its volume, whose top belongs to root. */
export function foldersOf({ repo }: Task, root: string): PodFolders {
  const within = (volume: Volume, name: string): string => join(root, volume, name);
  return {
    source: within('source', 'repository.git'),
    clone: within('work', nameRepository(repo)),
    result: within('result', 'task'),
  };
}
