import { dirname, join, relative } from 'node:path';
import { CaseProbe } from '#core/internal/host.js';
import { findBypasses, surveyHost } from '#core/internal/launch.js';
import { arrangeMounts, isWithin, isWithinAny, pinnedFolders, type Mount } from '#core/internal/model.js';
import type { RunRequest } from '#core/internal/policy.js';
import type { Software } from '#core/internal/software.js';
import { abridged, printable, quoted } from '#core/internal/text.js';
import { literal, workspaceOf, WORKSPACES } from './layout.js';

export interface Volumes {
  volumes: object[];
  /** The same, as the plan has them. */
  mounts: Mount[];
  warnings: string[];
  usage: string[];
  gaps: string[];
}

/** With the short syntax, Docker would make a missing source, as a folder that root owns. */
export const bind = (source: string, target: string, readOnly = true): object => ({
  type: 'bind',
  source,
  target: literal(target),
  ...(readOnly && { read_only: true }),
  bind: { create_host_path: false },
});

const NO_SOFTWARE: Software = { mounts: [], variables: [], files: {}, shell: '/bin/sh', warnings: [] };

/** A run's view of the project and of granted paths, for a Compose file in the folder `out`. */
export async function volumesOf(request: RunRequest, out: string): Promise<Volumes> {
  const { project } = request;
  // The export brings its own software, so only the view of the project is needed.
  const survey = await surveyHost(request, { findSoftware: async () => NO_SOFTWARE });
  const { protection } = survey;
  const granted = survey.mounts.filter(({ role, kind }) => role === 'grant' && kind !== 'link');
  const shown = [project, ...granted.map(({ path }) => path)];
  const own: Mount = { kind: 'read-only', role: 'host-run', path: out, source: 'sbx', reason: 'the export' };
  const mounts = arrangeMounts(
    [
      ...survey.mounts.filter(({ kind, role }) => kind !== 'link' && !REPLACED_ROLES.includes(role)),
      own,
    ].filter(({ path }) => isWithinAny(path, shown)),
  );
  const pins = pinnedFolders(mounts).map((path): Mount => ({ ...own, kind: 'writable', path }));
  const place = (path: string) => placeOf(path, request, out);
  const paths = (some: Mount[]): string =>
    abridged(
      some.map(({ path }) => relative(project, path)),
      8,
    );
  const scrubbed = mounts.filter(({ kind }) => kind === 'scrubbed');
  const hidden = mounts.filter(({ kind, path }) => kind.startsWith('hidden') && isWithin(path, project));
  const isGitOutside = protection.repositories.some(({ commonFolder }) => !isWithinAny(commonFolder, shown));
  return {
    volumes: [...mounts, ...pins]
      .sort((a, b) => (a.path < b.path ? -1 : 1))
      .map((mount) => volumeOf(mount, place(mount.path), mounts)),
    mounts,
    warnings: [...protection.warnings, ...caseWarnings(project, mounts)],
    usage: granted
      .filter(({ path }) => !isWithin(path, project))
      .map(({ path }) => `${place(path).source} appears at ${place(path).target}.`),
    gaps: [
      'hidden and read-only paths for files that appear later, or in another clone. Export again for those.',
      'the report of changed files that the host runs. Read the changes before you run them.',
      ...(hidden.length > 0
        ? [`in a clone without ${paths(hidden)}, Docker makes them, owned by root. Create them there first.`]
        : []),
      ...(scrubbed.length > 0
        ? [`copies without credentials, of ${paths(scrubbed)}: they read as empty.`]
        : []),
      ...(isGitOutside ? ['git in a linked work tree: its git folder is outside, and is not shown.'] : []),
    ],
  };
}

/** The image and the home's volume take the place of these. */
const REPLACED_ROLES: Mount['role'][] = ['system', 'toolchain', 'agent', 'sbx', 'home'];

function volumeOf({ kind, path }: Mount, { source, target }: Place, all: Mount[]): object {
  if (kind === 'read-only' || kind === 'writable') return bind(source, target, kind === 'read-only');
  // A scrubbed copy would put one user's file under source control, so it is masked instead.
  if (kind !== 'hidden-folder') return bind('./empty', target);
  // The engine has to make the mount points of revealed files. Root owns the folder either way.
  const holdsMounts = all.some((other) => other.path !== path && isWithin(other.path, path));
  return { type: 'tmpfs', target: literal(target), read_only: !holdsMounts, tmpfs: { mode: 0o555 } };
}

interface Place {
  /** As Compose reads it. */
  source: string;
  target: string;
}

/** What lies beside the project stays beside it, so that ../library works inside too. */
function placeOf(path: string, { project, host }: RunRequest, out: string): Place {
  const source = literal(`./${relative(out, path)}`.replace(/^\.\/(?=\.\.(\/|$))/, ''));
  if (isWithin(path, project)) return { source, target: join(workspaceOf(project), relative(project, path)) };
  const parent = dirname(project);
  if (parent !== '/' && isWithin(path, parent)) {
    return { source, target: join(WORKSPACES, relative(parent, path)) };
  }
  if (!isWithin(path, host.home)) return { source: literal(path), target: path };
  const inHome = relative(host.home, path);
  return { source: `\${HOME}/${literal(inHome)}`, target: join('/host-home', inHome) };
}

function caseWarnings(project: string, mounts: Mount[]): string[] {
  const [bypass] = findBypasses(mounts, new CaseProbe());
  if (!bypass) return [];
  const example = printable(relative(project, bypass.protection.path));
  return [
    `${quoted(bypass.folder)} ignores case, so another spelling gets past the export's protections, as for ${example}. ` +
      'Use the export from a clone on a disk that tells upper from lower case.',
  ];
}
