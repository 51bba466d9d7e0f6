import { isTable, Verbatim, type DataTable } from '../text/data-values.js';
import {
  isCredential,
  judgeName,
  redactText,
  REMOVED,
  splitName,
  type Suspicion,
} from './credential-rules.js';

// Inside, these would replace the sandbox's own proxy and placeholder key with ones that cannot work there.
const HOST_ONLY_SETTING = /^((https?|all|no) ?)?proxy( url)?$|(key|token|credentials?|auth|headers) helper$/;

export interface CleanedSettings {
  data: unknown;
  /** Where something was removed, such as `servers.a.args[1]`. Never the value. */
  removed: string[];
}

/** Drops each entry that is a credential. In a list or in longer text it is replaced, so the rest keeps its place. */
export function removeCredentials(settings: unknown): CleanedSettings {
  const removed: string[] = [];

  function cleanValue(value: unknown, place: string, suspicion: Suspicion): unknown {
    if (Array.isArray(value)) return cleanList(value, place, suspicion);
    if (isTable(value)) return cleanTable(value, place, suspicion);
    const cleaned = cleanScalar(value, suspicion);
    if (!Object.is(cleaned, value)) removed.push(place);
    return cleaned;
  }

  function cleanList(list: unknown[], place: string, suspicion: Suspicion): unknown[] {
    return list.map((item, index) =>
      cleanValue(item, `${place}[${index}]`, judgeArgument(list[index - 1], item) ?? suspicion),
    );
  }

  function cleanTable(table: DataTable, place: string, inherited: Suspicion): DataTable {
    const kept: [string, unknown][] = [];
    for (const [key, value] of Object.entries(table)) {
      const safeKey = redactText(key);
      const inner = place ? `${place}.${safeKey}` : safeKey;
      if (safeKey !== key || (typeof value === 'string' && HOST_ONLY_SETTING.test(splitName(key)))) {
        removed.push(inner);
        continue;
      }
      const cleaned = cleanValue(value, inner, judgeEntry(table, key, inherited));
      if (cleaned !== REMOVED || value === REMOVED) kept.push([key, cleaned]);
    }
    return Object.fromEntries(kept);
  }

  return { data: cleanValue(settings, '', 'none'), removed };
}

function cleanScalar(value: unknown, suspicion: Suspicion): unknown {
  if (typeof value === 'string') {
    const redacted = redactText(value);
    if (!isCredential(value, suspicion)) return redacted;
    // In a list of keys, `vendor=KEY` still says whose it was.
    return redacted.endsWith(`=${REMOVED}`) && /^[\w-]{1,20}=[\w-]+$/.test(redacted) ? redacted : REMOVED;
  }
  // A short number is more likely a count, as in `max_token: 4096`.
  const digits = value instanceof Verbatim ? value.source : String(value);
  return suspicion === 'certain' && /^\d{6,}$/.test(digits) ? REMOVED : value;
}

/** A command's argument is judged by the option before it. */
function judgeArgument(previous: unknown, item: unknown): Suspicion | undefined {
  if (typeof previous !== 'string' || !/^--?[\w-]+$/.test(previous)) return undefined;
  if (typeof item === 'string' && item.startsWith('-')) return undefined;
  return judgeName(previous);
}

// An MCP server may well be called "secrets".
const isServer = (table: DataTable): boolean => 'command' in table || 'url' in table;

function judgeEntry(table: DataTable, key: string, inherited: Suspicion): Suspicion {
  // Variables and headers are also written as { name: API_KEY, value: ... }.
  const label = table.name ?? table.key;
  const name = key === 'value' && typeof label === 'string' ? label : key;
  const own = judgeName(name);
  if (own === 'none') return isTable(table[key]) && inherited === 'possible' ? 'none' : inherited;
  // `apiKeys` holds nothing but keys, while `auth` also holds a method and a user's name.
  const value = table[key];
  if (isTable(value) && (!/(key|token|secret)s$/i.test(name) || isServer(value))) return 'possible';
  return inherited === 'certain' ? inherited : own;
}
