// The building blocks that the sections of the preset format share.
import * as v from 'valibot';
import { CLOUDS } from '../catalog/clouds.js';
import { providerNames } from '../catalog/providers.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';

export const about = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.pipe(schema, v.description(description));

export const optionalField = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.optional(about(description, schema));

export const object = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.strictObject(entries, ({ expected, input, path }) => {
    if (expected === 'never') return `no such key. ${suggestion(String(input), Object.keys(entries))}`;
    return path ? 'is missing. Add it.' : 'must be a map of keys and values';
  });

export const oneOf = <Choice extends string>(choices: Choice[]) =>
  v.picklist(
    choices,
    ({ input }) => `${quoted(String(input))} is not known. ${suggestion(String(input), choices)}`,
  );

const NEEDS_REASON = 'needs a reason. Say why after the colon.';
const reason = v.pipe(v.string(NEEDS_REASON), v.nonEmpty(NEEDS_REASON));
export const text = v.pipe(v.string(), v.nonEmpty('must not be empty'));
export const words = v.array(v.string());
export const name = v.pipe(
  v.string(),
  v.regex(/^[a-z][a-z0-9-]*$/, 'must be lower-case letters, digits and dashes'),
);
export const variable = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable'));
export const relativePath = v.pipe(
  v.string(),
  v.regex(
    /^(?!(?:.*\/)?\.\.?(?:\/|$))[^/~][^/]*(?:\/[^/]+)*$/,
    'must be a relative path with no . or .. in it',
  ),
);
/** Any name, since a preset may define a provider. `providerProblems` checks it, and the list serves completion. */
export const provider = v.union([v.picklist(providerNames()), v.string()], "must be a provider's name");
export const service = oneOf([...providerNames(), ...Object.keys(CLOUDS)]);
export const withReasons = <Key extends v.GenericSchema<string, string>>(key: Key) =>
  v.record(key, reason, 'must be a map with a reason for each entry');
export const rules = withReasons(v.string());
export const env = v.record(variable, v.string());
export const files = v.record(relativePath, v.union([v.string(), v.record(v.string(), v.unknown())]));
