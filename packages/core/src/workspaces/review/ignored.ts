import { askGit } from '../../host/git.js';
import { foldersAbove } from '../../host/names.js';
import type { Host } from '../../model/host.js';
import type { Change } from './record.js';

const MAX_PATHSPECS = 500;

/** Marks what git ignores. It uses the user's rules, so the sandbox cannot hide a change by adding one. */
export async function markIgnored(changes: Change[], project: string, host: Host): Promise<Change[]> {
  if (changes.length === 0) return changes;
  const ask = async (args: string[], input?: string, environment = {}): Promise<Set<string>> =>
    new Set(
      (await askGit(host, args, { cwd: project, writable: [project], input, environment }))?.split('\0'),
    );
  const links = new Set(changes.filter(({ was }) => was === 'link').map(({ path }) => path));
  const spelled = ({ path, was, now }: Change): string =>
    `./${path}${(now ?? was) === 'folder' && was !== 'link' ? '/' : ''}`;
  const isDependency = ({ path }: Change): boolean => `/${path}/`.includes('/node_modules/');
  // Git gives up on all paths if one lies behind a link.
  const isBehindLink = ({ path }: Change): boolean =>
    links.size > 0 && foldersAbove(path).some((folder) => links.has(folder));
  const asked = changes.filter((change) => !isDependency(change) && !isBehindLink(change));
  const input = asked.map((change) => `${spelled(change)}\0`).join('');
  const matched = await ask(['check-ignore', '--no-index', '--stdin', '-z'], input, {
    GIT_LITERAL_PATHSPECS: '0',
  });
  const isMatched = (change: Change): boolean => isDependency(change) || matched.has(spelled(change));

  const existing = changes.filter((change) => change.was && isMatched(change)).map(({ path }) => path);
  const pathspecs = existing.length > MAX_PATHSPECS ? [] : existing;
  const tracked = existing.length > 0 ? await ask(['ls-files', '-z', '--', ...pathspecs]) : new Set();
  return changes.map((change) => ({
    ...change,
    ignored: (isMatched(change) && !change.hostRun && !tracked.has(change.path)) || undefined,
  }));
}
