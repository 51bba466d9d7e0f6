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
import { readHomeFile } from './home-file.js';
import { setField } from './json.js';
import { holdsToken, loadLoginFields, sharedLoginFile } from './logins.js';
import { showHomePath } from './notices.js';

const MAX_LOGIN_BYTES = 64 * 1024;
// Agents run a value such as "!command" or "$(command)" to get a key.
const LOOKS_LIKE_CODE = /"\s*!|[$`]/;

/**
 * Brings one home and the login that all projects share into step. Refresh tokens are single-use, so a token
 * that one run renews must reach the others before they try the old one.
 */
export function syncLogin(preset: Preset, provider: string, home: string, host: Host): void {
  const login = preset.logins?.[provider];
  const settings = login && readLoginFile(home, login);
  if (!login || !settings) return;
  const sharedAt = sharedLoginFile(preset.name, provider, host);
  // What the two held when they last agreed shows which of them has changed since.
  const agreedAt = join(dirname(home), `login-${provider}.json`);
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
  if (ownChanged && (!sharedChanged || ownIsNewer)) {
    if (!isPlainData(own)) return;
    saveState(sharedAt, { fields: own });
    saveState(agreedAt, { fields: own });
  } else {
    const updated = login.fields.reduce((all, field) => setField(all, field, shared[field]), settings);
    writeConfined(home, login.file, stringifyJson(updated));
    saveState(agreedAt, { fields: shared });
  }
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

function isPlainData(fields: DataTable): boolean {
  const text = JSON.stringify(fields);
  return text.length <= MAX_LOGIN_BYTES && !LOOKS_LIKE_CODE.test(text);
}
