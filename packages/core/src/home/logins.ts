import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readConfined, writeConfined } from '../host/confined.js';
import { lstat } from '../host/files.js';
import type { Host } from '../host/host.js';
import { load, store } from '../host/stored.js';
import type { Login, Preset } from '../preset/schema.js';
import { fieldOf, formatSettings, parseSettings, withField, type Json } from './json.js';

const MOST_LOGIN_BYTES = 64 * 1024;
// Agents run a value such as "!command" or "$(command)" to get a key.
const LOOKS_LIKE_CODE = /"\s*!|[$`]/;

export const loginsFolder = (agent: string, host: Host): string => join(host.folders.state, 'logins', agent);

const sharedFile = (agent: string, provider: string, host: Host): string =>
  join(loginsFolder(agent, host), `${provider}.json`);

const fieldsIn = (file: string): Json => load<{ fields: Json }>(file)?.fields ?? {};

function holdsToken(fields: Json, login: Login): boolean {
  const token = fields[login.fields[0] ?? ''];
  return Boolean(token) && Object.keys(token as object).length > 0;
}

export const storedLogins = (preset: Preset, host: Host): string[] =>
  Object.entries(preset.logins ?? {})
    .filter(([provider, login]) => holdsToken(fieldsIn(sharedFile(preset.name, provider, host)), login))
    .map(([provider]) => provider);

/**
 * Brings one home and the login that all projects share into step. Refresh tokens are single-use, so a token
 * that one run renews must reach the others before they try the old one.
 */
export function syncLogin(preset: Preset, provider: string, home: string, host: Host): void {
  const login = preset.logins?.[provider];
  const settings = login && parseSettings(readConfined(home, login.file) ?? '');
  if (!login || !settings) return;
  const sharedAt = sharedFile(preset.name, provider, host);
  const agreedAt = join(dirname(home), `login-${provider}.json`);
  const [shared, agreed] = [fieldsIn(sharedAt), fieldsIn(agreedAt)];
  const own = JSON.parse(
    JSON.stringify(Object.fromEntries(login.fields.map((field) => [field, fieldOf(settings, field)]))),
  ) as Json;
  if (isDeepStrictEqual(own, shared)) {
    if (!isDeepStrictEqual(own, agreed)) store(agreedAt, { fields: own });
    return;
  }
  const changedAt = (path: string): number => lstat(path)?.mtimeMs ?? 0;
  const isNewer = holdsToken(own, login) && changedAt(join(home, login.file)) >= changedAt(sharedAt);
  const ownWins = !isDeepStrictEqual(own, agreed) && (isDeepStrictEqual(shared, agreed) || isNewer);
  if (ownWins && !isPlainData(own)) return;
  if (ownWins) {
    store(sharedAt, { fields: own });
  } else {
    const updated = login.fields.reduce((all, field) => withField(all, field, shared[field]), settings);
    writeConfined(home, login.file, formatSettings(updated));
  }
  store(agreedAt, { fields: ownWins ? own : shared });
}

function isPlainData(fields: Json): boolean {
  const text = JSON.stringify(fields);
  return text.length <= MOST_LOGIN_BYTES && !LOOKS_LIKE_CODE.test(text);
}
