import { listAddresses, type Mirror, type RegistryName } from '../catalog/registries.js';
import type { Host } from '../model/host.js';
import { readMirrorWithLogins, type Login } from './mirrors.js';
import { readUserNpmrc } from './tool-settings.js';

/** The user's credentials for a mirror's addresses, one for each at most. */
export async function readLogins(name: RegistryName, mirror: Mirror, host: Host): Promise<Login[]> {
  const logins =
    name === 'npm' ? readNpmLogins(mirror, host) : (await readMirrorWithLogins(name, host)).logins;
  return listAddresses(mirror).flatMap((url) => logins.find((login) => login.url === url) ?? []);
}

/** npm takes the credential of the longest path that lies above a registry's. */
function readNpmLogins(mirror: Mirror, host: Host): Login[] {
  const npmrc = readUserNpmrc(host);
  const decode = (text = ''): string => Buffer.from(text, 'base64').toString();
  const loginAt = (place: string, url: string): Login[] => {
    const [token, auth, username, password] = ['_authToken', '_auth', 'username', '_password'].map(
      (key) => npmrc[`${place}/:${key}`] ?? npmrc[`${place}:${key}`],
    );
    if (token) return [{ url, secret: token }];
    const [, user = username, secret = decode(password)] = /^([^:]*):(.+)$/s.exec(decode(auth)) ?? [];
    return user !== undefined && secret ? [{ url, user, secret }] : [];
  };
  return listAddresses(mirror).flatMap((url) => {
    const parts = url.replace(/^https?:\/\/|\/$/g, '').split('/');
    return parts.flatMap((_, cut) => loginAt(`//${parts.slice(0, parts.length - cut).join('/')}`, url));
  });
}
