import { findRemoteServer } from '../../model/push.js';
import { printable } from '../../text/printable.js';
import type { Setting } from './settings.js';
import { REMOTE, type Staging } from './staging.js';

/** A remote as it was at the start. */
export interface Remote {
  name: string;
  /** Its URLs as the config spells them, without the scheme and user, which the sandbox may see changed. */
  spelling: { url: string; pushurl: string };
  /** Where pushes go. */
  server: { host: string; port: number };
  /** The settings that make it the staging repository's remote. */
  fetch: Setting[];
  push: Setting[];
  /** The branches that this run has created on it. */
  created: Set<string>;
}

/** The remotes that the host can serve, with `insteadOf` and its kin applied. */
export async function listRemotes(
  staging: Staging,
  addresses: Setting[],
  warn: (message: string) => void,
): Promise<Remote[]> {
  const listing = await staging.ask(['remote', '-v'], { settings: addresses });
  const lines = [...listing.matchAll(/^(.+)\t(.+) \((fetch|push)\)/gm)];
  return [...new Set(lines.map(([, name = '']) => name))].flatMap((name) => {
    const listUrls = (use: string): string[] =>
      lines.filter((line) => line[1] === name && line[3] === use).map((line) => line[2] ?? '');
    const [fetchUrl = ''] = listUrls('fetch');
    const [pushUrl = '', ...others] = listUrls('push');
    if (!findRemoteServer(fetchUrl)) {
      warn(`--git push does not serve the remote ${printable(name)}, which is neither HTTPS nor ssh.`);
      return [];
    }
    if (others.length > 0) warn(`--git push uses only the first push URL of ${printable(name)}.`);
    const listValues = (key: string): string[] =>
      addresses.filter(([each]) => each === `remote.${name}.${key}`).map(([, value]) => value);
    const spell = (key: string): string =>
      (listValues(key).at(-1) ?? '').replace(/^.*?:\/\//, '').replace(/^.*@/, '');
    const toSettings = (url: string): Setting[] => [
      [`remote.${REMOTE}.url`, url],
      ...['proxy', 'uploadpack', 'receivepack'].flatMap((key) =>
        listValues(key).map((value): Setting => [`remote.${REMOTE}.${key}`, value]),
      ),
    ];
    return {
      name,
      spelling: { url: spell('url'), pushurl: spell('pushurl') },
      server: findRemoteServer(pushUrl) ?? { host: '', port: 0 },
      fetch: toSettings(fetchUrl),
      push: toSettings(pushUrl),
      created: new Set<string>(),
    };
  });
}
