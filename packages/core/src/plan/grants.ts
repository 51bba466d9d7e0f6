import { lstat } from '../host/files.js';
import { realPath, traceLinks } from '../host/paths.js';
import { whyTooBroad } from '../host/project-root.js';
import type { Host } from '../model/host.js';
import { isWithin, isWithinAny } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import type { PathGrant } from '../model/policy.js';
import type { RunRequest } from '../policy/request.js';
import { SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';

/** The paths of `--ro` and `--rw`, each at its real path, with the links that lead there. */
export function grantedMounts(
  { policy, project, host, isHelper }: RunRequest,
  alsoWritable: string[] = [],
): Mount[] {
  const writable = [project, ...alsoWritable, ...policy.writable.map(({ path }) => realPath(path))];
  const mountsFor =
    (kind: 'read-only' | 'writable') =>
    (grant: PathGrant): Mount[] => {
      const refuse = (problem: string): never => {
        throw new SbxError('bad-input', `${printable(grant.source)}: ${quoted(grant.path)} ${problem}`);
      };
      const { real, links } =
        traceLinks(grant.path) ?? refuse('does not exist. Create it, or check the spelling.');
      const planted = links.find((link) => isWithinAny(link.path, writable));
      if (planted && !isWithin(real, project)) {
        refuse(
          `is reached through a link that a sandbox can change. If you mean ${quoted(real)}, name that.`,
        );
      }
      if (
        lstat(real)?.isCharacterDevice() ||
        lstat(real)?.isBlockDevice() ||
        /^\/dev\/(?!shm\/)/.test(real)
      ) {
        refuse('is a device or holds devices, and none can be opened inside. Leave it out.');
      }
      const why = whyTooBroad(real, host);
      const isHarmless =
        kind === 'read-only' &&
        why === 'is a system folder' &&
        /^\/(usr|bin|sbin|lib|sys|nix|boot)\b/.test(real);
      if (why && !isHarmless && !isHelper) refuse(`${why}. Name only the files or folders that are needed.`);
      if (
        kind === 'writable' &&
        isWithin(real, project) &&
        `${real}/`.slice(project.length).includes('/.git/')
      ) {
        refuse(
          'is part of a git folder, whose hooks and config run on the host. To commit, use --git commit.',
        );
      }
      return [
        ...links.map(({ path, target }): Mount => ({
          ...grant,
          kind: 'link',
          role: 'grant',
          path,
          from: target,
        })),
        { ...grant, kind, role: 'grant', path: real },
      ];
    };
  return [
    ...policy.writable.flatMap(mountsFor('writable')),
    ...policy.readOnly.flatMap(mountsFor('read-only')),
  ];
}

/** Keeps sbx's own folders out of reach when a mount happens to hold them. */
export function ownFolderMasks(mounts: Mount[], host: Host): Mount[] {
  const shown = mounts.filter(({ kind, from }) => !from && (kind === 'read-only' || kind === 'writable'));
  const runtime = host.environment.XDG_RUNTIME_DIR;
  return [...Object.values(host.folders), ...(runtime ? [realPath(runtime)] : [])]
    .filter((folder) => shown.some(({ path }) => path !== folder && isWithin(folder, path)))
    .filter((folder) => folder !== runtime || lstat(folder))
    .map((path) => ({
      kind: 'hidden-folder',
      role: 'secret',
      path,
      source: 'sbx',
      isBuiltIn: true,
      reason: "the host's own state",
    }));
}

/** The folders that the sandbox will be able to write. No program or preset is taken from them. */
export const listWritableFolders = (request: RunRequest): string[] => [
  request.project,
  ...grantedMounts(request)
    .filter(({ kind }) => kind === 'writable')
    .map(({ path }) => path),
];
