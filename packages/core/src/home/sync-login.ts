import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { writeConfined } from '../host/confined.js';
import { lstat } from '../host/files.js';
import type { Host } from '../model/host.js';
import type { Login, Preset } from '../preset/schema.js';
import { saveState } from '../state/stored.js';
import { stringifyJson } from '../text/data-formats.js';
import { getValueAt, isTable, type DataTable } from '../text/data-values.js';
import { attempt } from '../text/errors.js';
import { parseJsonWithComments } from '../text/jsonc.js';
import { readHomeFile, removeHomeFile } from './home-file.js';
import { setField } from './json.js';
import { holdsToken, loadLoginFields, PLACEHOLDER_MARK, sharedLoginFile } from './logins.js';
import { showHomePath } from './notices.js';

const MAX_LOGIN_BYTES = 64 * 1024;
// Agents run a value such as "!command" or "$(command)" to get a key.
const LOOKS_LIKE_CODE = /"\s*!|[$`]/;

/** What a home and the shared login held when they last agreed, which shows which of them has changed since. */
export const agreedLoginFile = (home: string, provider: string): string =>
  join(dirname(home), `login-${provider}.json`);

/**
 * For a login whose tokens are inside. Brings one home and the login that all projects share into step. Refresh tokens are single-use, so a token
 * that one run renews must reach the others before they try the old one.
 */
export function syncLogin(preset: Preset, provider: string, home: string, host: Host): void {
  const login = preset.logins?.[provider];
  const settings = login && readLoginFile(home, login);
  if (!login || !settings) return;
  const sharedAt = sharedLoginFile(preset.name, provider, host);
  const agreedAt = agreedLoginFile(home, provider);
  const shared = loadLoginFields(sharedAt);
  const agreed = loadLoginFields(agreedAt);
  const own = pickLoginFields(settings, login);
  const ownChanged = !isDeepStrictEqual(own, agreed);
  if (isDeepStrictEqual(own, shared)) {
    if (ownChanged) saveState(agreedAt, { fields: own });
    return;
  }
  const sharedChanged = !isDeepStrictEqual(shared, agreed);
  const ownIsNewer = holdsToken(own, login) && modifiedAt(join(home, login.file)) >= modifiedAt(sharedAt);
  // Placeholders are left by runs that kept the tokens outside, and must never replace those.
  const isReal = !JSON.stringify(own).includes(PLACEHOLDER_MARK);
  if (isReal && ownChanged && (!sharedChanged || ownIsNewer)) {
    if (!isPlainData(own)) return;
    saveState(sharedAt, { fields: own });
    saveState(agreedAt, { fields: own });
  } else {
    writeLoginFields(home, login, settings, shared);
    saveState(agreedAt, { fields: shared });
  }
}

export function readHomeLogin(home: string, login: Login): DataTable | undefined {
  const settings = readLoginFile(home, login);
  return settings && pickLoginFields(settings, login);
}

/** Sets the login's fields, and keeps the rest of the file if that can be read. With no fields, it removes them. */
export function writeHomeLogin(home: string, login: Login, fields: DataTable): void {
  const settings = attempt(() => readLoginFile(home, login));
  if (settings && isDeepStrictEqual(pickLoginFields(settings, login), fields)) return;
  writeLoginFields(home, login, settings ?? {}, fields);
}

function writeLoginFields(home: string, login: Login, settings: DataTable, fields: DataTable): void {
  const text = stringifyJson(
    login.fields.reduce((all, field) => setField(all, field, fields[field]), settings),
  );
  // Some agents take an empty table for a broken login.
  if (text.trim() === '{}') removeHomeFile(home, login.file);
  else writeConfined(home, login.file, text);
}

/** Undefined if it does not parse, as while the agent is writing it. */
function readLoginFile(home: string, { file }: Login): DataTable | undefined {
  const found = readHomeFile(home, file);
  if (found.kind === 'missing') return {};
  // Taking this for an empty file would log every project out.
  if (found.kind !== 'read') throw new Error(`the sandbox's ${showHomePath(file)} ${found.problem}.`);
  const settings = attempt(() => parseJsonWithComments(found.bytes.toString().trimStart()));
  return isTable(settings) ? settings : undefined;
}

function pickLoginFields(settings: DataTable, { fields }: Login): DataTable {
  const entries = fields.map((field) => [field, getValueAt(settings, field.split('.'))]);
  // The round trip drops absent fields, as storing them does.
  return JSON.parse(JSON.stringify(Object.fromEntries(entries))) as DataTable;
}

const modifiedAt = (path: string): number => lstat(path)?.mtimeMs ?? 0;

export function isPlainData(fields: DataTable): boolean {
  const text = JSON.stringify(fields);
  return text.length <= MAX_LOGIN_BYTES && !LOOKS_LIKE_CODE.test(text);
}
