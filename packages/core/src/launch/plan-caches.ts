import { dirname, join } from 'node:path';
import type { CacheName } from '../catalog/cache-names.js';
import { CACHES } from '../catalog/caches.js';
import { REGISTRY_FILES } from '../catalog/registry-files.js';
import { stat } from '../host/files.js';
import { arrangeMounts } from '../model/arrange-mounts.js';
import { isWithin } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import type { Backend } from '../plan/backend.js';
import { listWritableFolders } from '../plan/grants.js';
import type { Survey } from '../plan/survey.js';
import { variablesOf } from '../policy/provider-access.js';
import { findCache } from '../software/find-cache.js';
import { readMirror } from '../software/mirrors.js';
import { runFolderOf } from '../state/places.js';
import { projectKey } from '../state/stored.js';
import { SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { overlayWorks } from '../workspaces/review/overlay-trial.js';

/** Adds the caches of `--cache`. Writes go to an overlay that ends with the run, or else to a private copy. */
export async function addCaches(survey: Survey, backend: Backend): Promise<Survey> {
  const { request, policy } = survey;
  const software = { ...survey.software };
  const mounts: Mount[] = [];
  const mirrored = new Set(policy.registries.map(({ name }) => name));
  for (const name of new Set(policy.caches.map((cache) => cache.name as CacheName))) {
    const source = `--cache ${name}`;
    const { parts, variables, files, places } = await findCache(
      name,
      request.host,
      listWritableFolders(request),
    );
    if (parts.length === 0) {
      const warning = `${source} shows nothing: there is no cache in ${printable(places.join(' or '))}.`;
      software.warnings = [...software.warnings, warning];
      continue;
    }
    const canOverlay = await canUseOverlay(parts, survey, backend);
    for (const part of parts) {
      refuseHiddenPart(part.from, source, survey);
      mounts.push(mountPart(part, source, canOverlay, survey));
    }
    software.variables = [...software.variables, ...variablesOf(variables, source, 'where the cache is')];
    software.files = { ...software.files, ...(await listMirrorFiles(name, mirrored, survey)), ...files };
  }
  // The user's own --rw of the same path wins. A toolchain's read-only view of it does not.
  const others = survey.mounts.filter(({ role }) => role !== 'grant');
  const grants = survey.mounts.filter(({ role }) => role === 'grant');
  return { ...survey, software, mounts: arrangeMounts([...others, ...mounts, ...grants]) };
}

async function canUseOverlay(
  parts: { from: string }[],
  { id, request }: Survey,
  backend: Backend,
): Promise<boolean> {
  const { host, project } = request;
  const folder = parts.find(({ from }) => stat(from)?.isDirectory())?.from;
  if (!folder || !backend.canMountOverlay(host, project)) return false;
  return overlayWorks(folder, join(host.folders.state, `cache-trial-${id}`), host);
}

function mountPart(
  { from, path }: { from: string; path: string },
  source: string,
  canOverlay: boolean,
  { id, request, homeStorage }: Survey,
): Mount {
  const mount = { kind: 'writable', role: 'toolchain', path, source } as const;
  const own = join(runFolderOf(id, request.host), 'caches', projectKey(path));
  const isFolder = stat(from)?.isDirectory();
  if (canOverlay && isFolder) {
    const overlay = { upper: join(own, 'upper'), work: join(own, 'work') };
    return { ...mount, from, overlay, cacheOf: from, reason: 'your cache; changes end with the run' };
  }
  // A single file is an index of the folders beside it, and is cheap to copy for each run.
  const copy = isFolder ? join(dirname(homeStorage), 'caches', projectKey(from), 'copy') : join(own, 'copy');
  return { ...mount, from: copy, cacheOf: from, reason: 'a private copy of your cache' };
}

function refuseHiddenPart(folder: string, source: string, { protection }: Survey): void {
  const hidden = protection.mounts.find(
    ({ role, path }) => role === 'secret' && (isWithin(path, folder) || isWithin(folder, path)),
  );
  if (!hidden) return;
  throw new SbxError(
    'bad-input',
    `${source} would show ${quoted(hidden.path)}, which is to be hidden. Leave one of the two out.`,
  );
}

/** Without the mirror's address, a tool would not find what it cached from there. No host is opened. */
async function listMirrorFiles(
  name: CacheName,
  mirrored: Set<string>,
  { request }: Survey,
): Promise<Record<string, string>> {
  const { registry } = CACHES[name];
  if (!registry || mirrored.has(registry)) return {};
  mirrored.add(registry);
  return REGISTRY_FILES[registry](await readMirror(registry, request.host, request.project));
}
