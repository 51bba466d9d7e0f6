import { isUtf8 } from 'node:buffer';
import { MEGABYTE } from '../host/files.js';
import { tryReadFile } from '../host/read-file.js';
import { detectDataFormat, parseDataText, stringifyData, type DataFormat } from '../text/data-formats.js';
import { isTable, MalformedDataError, omitField, type DataTable } from '../text/data-values.js';
import { abridged, printable } from '../text/printable.js';
import type { UserFile } from './copy-in.js';
import { holdsKnownToken, mayHoldCredential } from '../model/credential-rules.js';
import { SETTINGS_LIMITS } from './home-file.js';
import { showHomePath, type HomeNotices } from './notices.js';
import { removeCredentials } from '../model/remove-credentials.js';

const MAX_COPIED_BYTES = 64 * MEGABYTE;

// These match more than comments, which does no harm: a match only has the file written anew.
const COMMENTS: Record<DataFormat, RegExp> = { json: /\/\/.*|\/\*[^]*/g, toml: /#.*/g, yaml: /#.*/g };

/** A user's file as it goes inside. */
export interface UserCopy {
  bytes: Buffer;
  /** For a file that is merged with the agent's own changes: its data, without and with credentials. */
  settings?: { cleaned: DataTable; original: DataTable };
}

/** Returns undefined, and adds a notice, if the file cannot be copied. */
export async function readUserCopy(file: UserFile, notices: HomeNotices): Promise<UserCopy | undefined> {
  const name = showHomePath(file.path);
  const format = detectDataFormat(file.path);
  const isSettings = format !== undefined && file.origin !== 'skill';
  const result = tryReadFile(file.real, { limit: isSettings ? SETTINGS_LIMITS[format] : MAX_COPIED_BYTES });
  const skipFile = (problem: string): undefined => {
    const list = file.origin === 'named' ? notices.always : notices.once;
    list.push(`${name} is not copied in until you fix it: ${problem}.`);
  };
  if (result.kind === 'missing') return undefined;
  if (result.kind !== 'read') return skipFile(`it ${result.problem}`);
  const { bytes } = result;
  if (!isSettings) {
    if (format && holdsKnownToken(bytes.toString())) {
      notices.once.push(
        `${name} seems to hold a token. Skills are copied unchanged, so the agent can read it.`,
      );
    }
    return { bytes };
  }
  if (!isUtf8(bytes) || bytes.includes(0)) return skipFile('it is not UTF-8 text');
  try {
    return await cleanSettings(bytes, format, file, notices);
  } catch (error) {
    if (error instanceof RangeError) return skipFile('it is nested too deeply');
    if (!(error instanceof MalformedDataError)) throw error;
    // A folder may hold templates, which were never meant to parse.
    if (file.origin === 'in-folder' && !mayHoldCredential(bytes.toString())) return { bytes };
    return skipFile(error.message);
  }
}

async function cleanSettings(
  bytes: Buffer,
  format: DataFormat,
  { path, omitted = [] }: UserFile,
  notices: HomeNotices,
): Promise<UserCopy> {
  const name = showHomePath(path);
  const text = bytes.toString();
  const original = await parseDataText(text, format, { exact: true });
  const { data: cleaned, removed } = removeCredentials(omitted.reduce(omitField, original));
  const settings = isTable(cleaned) && isTable(original) ? { cleaned, original } : undefined;
  if (removed.length > 0) {
    const places = abridged(
      removed.map((place) => printable(place) || 'its text'),
      20,
    );
    notices.once.push(`${name} is copied in without its credentials and proxy settings: ${places}.`);
  }
  // Writing the data anew drops comments, and with them a key that was commented out.
  const isClean =
    removed.length === 0 &&
    omitted.length === 0 &&
    !holdsKnownToken(text) &&
    !text.match(COMMENTS[format])?.some(mayHoldCredential);
  return { bytes: isClean ? bytes : Buffer.from(await stringifyData(cleaned, format)), settings };
}
