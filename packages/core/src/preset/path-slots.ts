import { basename } from 'node:path';
import { digest } from '../host/digest.js';

export const PATH_SLOTS = ['projectSlug', 'cwdSlug', 'projectHash', 'cwdHash'] as const;

const HASH_DIGITS = 12;
const SLUG_LENGTH = 40;

/** Slots for agents that name a folder's state after its path. The hashes are getters, since few presets use them. */
export const pathSlots = (project: string, cwd: string): Record<(typeof PATH_SLOTS)[number], string> => ({
  projectSlug: slugOf(project),
  cwdSlug: slugOf(cwd),
  get projectHash(): string {
    return digest(project).slice(0, HASH_DIGITS);
  },
  get cwdHash(): string {
    return digest(cwd).slice(0, HASH_DIGITS);
  },
});

function slugOf(path: string): string {
  const words = basename(path)
    .toLowerCase()
    .replace(/[^a-z0-9._-]+/g, '-');
  const slug = words.replace(/^-+/, '').slice(0, SLUG_LENGTH).replace(/-+$/, '');
  return /^\.{0,2}$/.test(slug) ? 'workspace' : slug;
}
