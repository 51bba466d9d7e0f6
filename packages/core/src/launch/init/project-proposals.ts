// Only the names of a project's files count here. Each value that is proposed comes from sbx's own tables.
import { join } from 'node:path';
import { BROWSER_PACKAGES, DEV_SERVER_FILE } from '../../catalog/project-signs.js';
import { REGISTRIES } from '../../catalog/registries.js';
import { listFolder, lstat } from '../../host/files.js';
import type { Host } from '../../model/host.js';
import { isWithin } from '../../model/paths.js';
import type { Plan } from '../../model/plan.js';
import type { Proposal } from '../../model/proposal.js';
import { latestSetting, type Layer } from '../../settings/settings.js';
import { findProjectTools } from '../../software/project-tools.js';
import { abridged } from '../../text/printable.js';

export async function proposeTools({ project, policy }: Plan, host: Host): Promise<Proposal[]> {
  const tools = await findProjectTools(project, host);
  const shorten = (path: string): string =>
    isWithin(path, host.home) ? `~${path.slice(host.home.length)}` : path;
  const caches = tools
    .filter(({ cache, folders }) => folders.length > 0 && !policy.caches.some(({ name }) => name === cache))
    .map(({ cache, folders }): Proposal => ({
      option: 'cache',
      value: cache,
      effect: `builds with what you have fetched; shows ${abridged(folders.map(shorten), 2)}, with other projects' packages`,
    }));
  const registries = [...new Set(tools.flatMap(({ registry }) => registry ?? []))]
    .filter((registry) => !policy.registries.some(({ name }) => name === registry))
    .map((value): Proposal => ({ option: 'with', value, effect: `opens ${REGISTRIES[value].opens}` }));
  return [...caches, ...registries];
}

export function proposeAbilities({ project, policy, repositories }: Plan, layers: Layer[]): Proposal[] {
  const proposals: Proposal[] = [];
  const publishes = policy.publishesAll || policy.published.length > 0;
  if (!publishes && listFolder(project).some((name) => DEV_SERVER_FILE.test(name))) {
    const effect =
      "shows each server inside on a random port of the host's loopback; your browser runs its pages";
    proposals.push({ option: 'publish', value: 'auto', effect });
  }
  const usesBrowser = BROWSER_PACKAGES.some((name) => lstat(join(project, 'node_modules', name)));
  if (usesBrowser && latestSetting(layers, 'nested') === undefined) {
    const effect = 'lets a browser start its own sandbox; exposes more of the kernel';
    proposals.push({ option: 'nested', value: true, effect });
  }
  if (repositories.length > 0 && latestSetting(layers, 'git') === undefined) {
    const effect = "lets it commit to your branches; git's hooks and config stay read-only";
    proposals.push({ option: 'git', value: 'commit', effect });
  }
  return proposals;
}
