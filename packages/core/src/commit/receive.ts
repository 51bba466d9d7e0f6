import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { stat } from '../host/files.js';
import { linesOf, withCollected, type Git } from './git.js';

// A header and a SHA-256 checksum. With any object in it, a pack is longer.
const EMPTY_PACK_BYTES = 44;

export const revisions = (wanted: string[], known: string[]): string =>
  [...wanted, ...known.map((id) => `^${id}`)].map((line) => `${line}\n`).join('');

/**
 * Brings what the wanted objects need into the user's repository, as a fetch from a stranger would: hashed
 * again, checked by fsck, and complete. Returns the type of each one that exists.
 */
export async function receive(
  git: Git,
  folder: string,
  wanted: string[],
  known: string[],
): Promise<Map<string, string>> {
  const collected = withCollected(folder);
  const typesOf = async (environment = {}): Promise<Map<string, string>> => {
    const answers = linesOf(await git(['cat-file', '--batch-check'], revisions(wanted, []), environment));
    const found = answers.map((line) => line.split(' ')).filter(([, type]) => type !== 'missing');
    return new Map(found.map(([id = '', type = '']) => [id, type]));
  };
  const range = revisions([...(await typesOf(collected)).keys()], known);
  const prefix = join(folder, 'outgoing');
  const pack = await git(['pack-objects', '--revs', '--quiet', prefix], range, collected);
  for (const file of linesOf(pack).map((name) => `${prefix}-${name}.pack`)) {
    if ((stat(file)?.size ?? 0) > EMPTY_PACK_BYTES) {
      await git(['index-pack', '--strict', '--stdin'], createReadStream(file));
    }
  }
  await git(['rev-list', '--objects', '--quiet', '--stdin'], range);
  return typesOf();
}
