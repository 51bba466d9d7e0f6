import { join } from 'node:path';
import { loadState, saveState } from './stored.js';

export interface PublishedPort {
  /** The port inside. */
  port: number;
  /** Where the host reaches it. */
  address: string;
}

// A file and not a control request, since a suspended run answers none.
const fileIn = (runFolder: string): string => join(runFolder, 'ports.json');

export const savePublishedPorts = (runFolder: string, published: PublishedPort[]): void =>
  saveState(fileIn(runFolder), { published });

export const loadPublishedPorts = (runFolder: string): PublishedPort[] =>
  loadState<{ published: PublishedPort[] }>(fileIn(runFolder))?.published ?? [];
