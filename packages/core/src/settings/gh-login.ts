import { join } from 'node:path';
import { askGit } from '../host/git.js';
import { passesThrough } from '../host/programs.js';
import { readTextIfReadable } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { findRemoteServer } from '../model/push.js';
import type { Configuration } from './layers.js';
import type { Settings } from './settings.js';
import { readHostName } from './values.js';
import { parseDataText } from '../text/data-formats.js';
import { messageOf, SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';

const GITHUB = 'github.com';

/** Spells `--gh` out as a secret and its host, for the GitHub that the project's remotes are on. */
export async function addGhLogin(configuration: Configuration, host: Host): Promise<Configuration> {
  const { project, layers, warnings } = configuration;
  const server = readHostName(await chooseServer(project, host));
  const warning =
    `--gh: the sandbox can use your login to ${printable(server)} with that token's full powers, ` +
    'in every repository that it reaches. The limits of --git push do not apply to it.';
  return {
    ...configuration,
    layers: [{ file: '--gh', settings: toSettings(server) }, ...layers],
    warnings: [...warnings, warning],
  };
}

/** Only a server that the user's gh knows, since gh gives `GH_ENTERPRISE_TOKEN` for any name. */
async function chooseServer(project: string, host: Host): Promise<string> {
  const { GH_HOST, GH_CONFIG_DIR, XDG_CONFIG_HOME } = host.environment;
  if (GH_HOST) return GH_HOST;
  const file = join(GH_CONFIG_DIR || join(XDG_CONFIG_HOME || join(host.home, '.config'), 'gh'), 'hosts.yml');
  const text = passesThrough(file, [project]) ? undefined : readTextIfReadable(file);
  const known = await listLogins(text ?? '', file);
  const listing = (await askGit(host, ['remote', '-v'], { cwd: project, writable: [project] })) ?? '';
  const servers = [...listing.matchAll(/^(.+)\t(\S+)/gm)]
    .sort((a, b) => Number(b[1] === 'origin') - Number(a[1] === 'origin'))
    .flatMap(([, , url = '']) => findRemoteServer(url)?.host ?? []);
  const onlyLogin = known.length === 1 ? known[0] : undefined;
  return servers.find((name) => name === GITHUB || known.includes(name)) ?? onlyLogin ?? GITHUB;
}

function toSettings(server: string): Settings {
  const command = ['gh', 'auth', 'token', '--hostname', server];
  const env = [`GH_HOST=${server}`, 'GH_NO_UPDATE_NOTIFIER=1'];
  if (server === GITHUB || server.endsWith('.ghe.com')) {
    return { env, secret: [{ name: 'GH_TOKEN', host: `api.${server}`, command }] };
  }
  // Enterprise Server has its API beside its repositories, and often a private address.
  return {
    env,
    secret: [{ name: 'GH_ENTERPRISE_TOKEN', host: server, command }],
    allowPrivate: [`${server}/api/*`],
  };
}

async function listLogins(text: string, file: string): Promise<string[]> {
  try {
    return Object.keys((await parseDataText(text, 'yaml')) as object);
  } catch (error) {
    const problem = `--gh: cannot read ${quoted(file)} (${messageOf(error)})`;
    throw new SbxError('bad-input', `${problem}. Repair it, or name the server in GH_HOST.`);
  }
}
