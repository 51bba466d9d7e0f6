import { basename, dirname } from 'node:path';
import { lstat } from '../../host/files.js';
import { traceLinks } from '../../host/paths.js';
import { nearestAbove } from '../../model/arrange-mounts.js';
import { ancestors, isWithin } from '../../model/paths.js';
import { isProtection, type Mount, type Plan } from '../../model/plan.js';
import { MAX_PROTECTIONS } from '../../model/protection-limits.js';
import type { AddedMount, GuardedPaths } from '../../model/sandbox.js';
import { attempt, SbxError } from '../../text/errors.js';
import { readMountTable, type MountTable } from './mount-table.js';
import { pinHolderOf, PINS } from './mounts.js';

const MAX_GUARDS = 4 * MAX_PROTECTIONS;
const STRENGTHS: Partial<Record<Mount['kind'], number>> = {
  writable: 1,
  'read-only': 1,
  scrubbed: 2,
  'hidden-file': 3,
  'hidden-folder': 3,
};
const strengthOf = (mount: Mount | undefined): number => (mount && STRENGTHS[mount.kind]) ?? 0;

/**
 * The paths to keep protected in a running sandbox. They start as the plan's, and grow as the host renames folders
 * or puts links in their place. All are paths inside, which stay the same when the project itself is renamed.
 */
export class Guards {
  readonly #plan: Plan;
  readonly #init: number;
  readonly #root: string;
  readonly #planned: Map<string, Mount>;
  readonly #guards: Map<string, Mount>;
  /** Where each mount was at the last look, and how much it protects. A pin protects nothing. */
  #seen = new Map<string, { path: string; strength: number }>();
  #onGrowth = (): void => {};

  /** `first` is the table from before the command started. */
  constructor(plan: Plan, init: number, first: MountTable) {
    this.#plan = plan;
    this.#init = init;
    this.#root = `/proc/${init}/root`;
    this.#planned = new Map(plan.mounts.map((mount) => [mount.path, mount]));
    this.#guards = new Map(plan.mounts.filter(isProtection).map((mount) => [mount.path, mount]));
    this.#follow(first);
  }

  /** The guarded paths, as this process reaches them. */
  get paths(): GuardedPaths {
    const onGrowth = (listener: () => void): void => {
      this.#onGrowth = listener;
    };
    return { root: this.#root, paths: [...this.#guards.keys()], onGrowth };
  }

  /** Call it before taking these protections off, or they would be renewed. */
  forget(lifted: Mount[]): void {
    for (const { path } of lifted) this.#guards.delete(path);
  }

  /** Call it right after a tree was mounted with its masks. */
  noteAdded({ mount, masks, lifted }: AddedMount): void {
    if (lifted.length === 0) this.#planned.set(mount.path, mount);
    for (const mask of masks) this.#guards.set(mask.path, mask);
    this.noteMounts();
    this.#onGrowth();
  }

  /** Protections that are gone while their path exists. The kernel drops a mount when the host replaces its file. */
  findLapsed(): Mount[] {
    const table = readMountTable(this.#init);
    if (!table) return [];
    this.#follow(table);
    const held = new Map<string, number>();
    for (const { path, strength } of this.#seen.values()) {
      held.set(path, Math.max(strength, held.get(path) ?? 0));
    }
    const lapsed = new Map<string, Mount>();
    const queue = [...this.#guards.values()];
    for (const guard of queue) {
      if ((held.get(guard.path) ?? 0) >= strengthOf(guard) || !lstat(this.#root + guard.path)) continue;
      const trace = attempt(() => traceLinks(guard.path, this.#root));
      if (trace?.links.length === 0) lapsed.set(guard.path, guard);
      else if (trace) queue.push(...this.#guardTarget(guard, trace.real));
      // A link hides nothing, but the host runs whatever takes its place.
      if (strengthOf(guard) < 3 && !held.has(guard.path) && this.#isOwnLink(guard.path)) {
        lapsed.set(guard.path, { ...guard, kind: 'read-only' });
      }
    }
    if (this.#guards.size > MAX_GUARDS) {
      throw new SbxError('protection-lost', `renames and links left over ${MAX_GUARDS} paths to protect`);
    }
    return [...lapsed.values()];
  }

  /** Call it right after mounting, so that the new mounts are known before anything moves them. */
  noteMounts(): void {
    const table = readMountTable(this.#init);
    if (table) this.#follow(table);
  }

  #isOwnLink(path: string): boolean {
    const isLink = lstat(this.#root + path)?.isSymbolicLink() ?? false;
    return isLink && attempt(() => traceLinks(dirname(path), this.#root))?.links.length === 0;
  }

  /** As at a start, it is a link's target that is protected, if that lies in the same tree. */
  #guardTarget(guard: Mount, target: string): Mount[] {
    const trees = [this.#plan.project, nearestAbove(guard.path, this.#planned)?.path ?? this.#plan.project];
    return trees.some((tree) => target !== tree && isWithin(target, tree)) ? this.#add(guard, target) : [];
  }

  #add(guard: Mount, path: string): Mount[] {
    if (strengthOf(this.#guards.get(path)) >= strengthOf(guard)) return [];
    const added = { ...guard, path };
    this.#guards.set(path, added);
    return [added];
  }

  /** A mount moves with its folder. The pins show that even when the host has replaced the file since. */
  #follow(table: MountTable): void {
    const before = this.#seen;
    const moves = new Map<string, string>();
    this.#seen = new Map();
    for (const [key, point] of table) {
      const pinned = this.#pinnedAt(point);
      const path = pinned ?? point;
      const known = before.get(key);
      const strength = known?.strength ?? (pinned ? 0 : strengthOf(this.#guards.get(path)));
      this.#seen.set(key, { path, strength });
      if (!known || known.path === path) continue;
      // A file that got another name is an editor's backup, and keeps its mount.
      if (strength === 0 || basename(path) === basename(known.path)) moves.set(known.path, path);
    }
    if (moves.size === 0) return;
    for (const guard of Array.from(this.#guards.values())) {
      // Every move counts. The kernel reuses mount ids, so a new mask can look like a dropped one that moved.
      for (const moved of [guard.path, ...ancestors(guard.path)].filter((path) => moves.has(path))) {
        this.#add(guard, moves.get(moved) + guard.path.slice(moved.length));
      }
    }
  }

  /** The folder that a late pin stands for. */
  #pinnedAt(point: string): string | undefined {
    if (!point.startsWith(`${PINS}/`)) return undefined;
    const tree = this.#plan.mounts[Number.parseInt(point.slice(PINS.length + 1))];
    return tree && tree.path + point.slice(pinHolderOf(tree, this.#plan).length);
  }
}
