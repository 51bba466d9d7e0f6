import { cloudFields } from './cloud-schema.js';
import * as v from 'valibot';
import { CLOUDS } from '../catalog/clouds.js';
import { providerNames } from '../catalog/providers.js';
import { QUIRKS, type QuirkName } from '../catalog/quirks.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';
import { brokerSchema } from './broker-schema.js';
import { setupSchema } from './setup-schema.js';

export const PRESET_SCHEMA_VERSION = 1;

const about = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.pipe(schema, v.description(description));

const object = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.strictObject(entries, ({ expected, input, path }) => {
    if (expected === 'never') return `no such key. ${suggestion(String(input), Object.keys(entries))}`;
    return path ? 'is missing. Add it.' : 'must be a map of keys and values';
  });

const oneOf = <Choice extends string>(choices: Choice[]) =>
  v.picklist(
    choices,
    ({ input }) => `${quoted(String(input))} is not known. ${suggestion(String(input), choices)}`,
  );

const NEEDS_REASON = 'needs a reason. Say why after the colon.';
const reason = v.pipe(v.string(NEEDS_REASON), v.nonEmpty(NEEDS_REASON));
const text = v.pipe(v.string(), v.nonEmpty('must not be empty'));
const words = v.array(v.string());
const name = v.pipe(
  v.string(),
  v.regex(/^[a-z][a-z0-9-]*$/, 'must be lower-case letters, digits and dashes'),
);
const variable = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable'));
const relativePath = v.pipe(
  v.string(),
  v.regex(
    /^(?!(?:.*\/)?\.\.?(?:\/|$))[^/~][^/]*(?:\/[^/]+)*$/,
    'must be a relative path with no . or .. in it',
  ),
);
const provider = oneOf(providerNames());
const withReasons = <Key extends v.GenericSchema<string, string>>(key: Key) =>
  v.record(key, reason, 'must be a map with a reason for each entry');
const rules = withReasons(v.string());
const env = v.record(variable, v.string());
const files = v.record(relativePath, v.union([v.string(), v.record(v.string(), v.unknown())]));

const npmInstall = object({
  npm: about(
    'The npm package.',
    v.pipe(v.string(), v.regex(/^(@[\w.-]+\/)?\w[\w.-]*$/, 'must be a package name')),
  ),
  version: v.optional(about('The version to install, when it is not `testedWith`.', text)),
  binary: v.optional(
    about(
      'Native programs to run in place of the wrapper, first match wins: ./path in the package, or dependency/path.',
      v.array(v.pipe(text, v.regex(/^(?!.*\.\.)/s, 'must stay in its package. Remove the ..'))),
    ),
  ),
  wholePackage: v.optional(about('The binary needs the files of the package around it.', v.boolean())),
  node: v.optional(
    about(
      'The oldest Node that runs it.',
      v.pipe(v.string(), v.regex(/^\d+(\.\d+){0,2}$/, 'must be a version')),
    ),
  ),
  download: v.optional(
    about('Hosts from which the wrapper fetches its binary when first run, and why.', rules),
  ),
});

const folderInstall = object({
  marker: about('A file that marks the root of an install that is needed whole.', relativePath),
  variable: v.optional(about('A variable that may name that root.', variable)),
});

const pathInstall = object({
  path: about('Where an installer puts the command, which may not be on PATH.', text),
});

/** Each way to install, by the key that tells it from the others. */
export const INSTALL_METHODS = { npm: npmInstall, marker: folderInstall, path: pathInstall };

const providerSetup = object({
  keys: v.optional(about('More variables of the host that may hold the key.', v.array(variable))),
  keyAs: v.optional(about('The variable in which this agent expects the key.', variable)),
  requires: v.optional(about('Variables without which this provider cannot be used.', v.array(variable))),
  allow: v.optional(about('More rules that this agent needs, and why. Their hosts get the key too.', rules)),
  env: v.optional(env),
  files: v.optional(files),
  arguments: v.optional(words),
});

const pointing = { env: v.optional(env), files: v.optional(files), arguments: v.optional(words) };

const model = object({
  ...pointing,
  unlisted: v.optional(about("Added for a gateway's model, which the agent may not know.", object(pointing))),
});

const cloudSetup = object({ ...providerSetup.entries, ...cloudFields });

const login = object({
  arguments: about('Arguments that start a login which needs no browser in the sandbox.', words),
  hint: v.optional(about('What the user must do once the agent is up.', text)),
  allow: v.optional(about('Rules for the login step alone, and why.', rules)),
  refresh: v.optional(about('Rules for every run that uses the login, and why.', rules)),
  publish: v.optional(about('A callback port for the browser on the host.', v.pipe(v.number(), v.integer()))),
  file: about('The JSON file in the home where the login lands.', relativePath),
  fields: about('Its fields that make up the login, the token first. Only these are shared.', v.array(text)),
  atStart: v.optional(about('With no provider, start anyway, so that the user can sign in.', v.boolean())),
  only: v.optional(about('The agent takes no key for this provider.', v.boolean())),
  broker: v.optional(
    about('How sbx keeps the tokens outside. Without it, the agent holds them.', brokerSchema),
  ),
});

const settingsFile = v.pipe(
  v.string(),
  v.regex(/^(~\/|\/|\$\w+(\/|$))/, 'must start with ~/, / or $VARIABLE'),
);
const service = oneOf([...providerNames(), ...Object.keys(CLOUDS)]);

const gateway = object({
  variable: v.optional(about('The variable that holds its base URL.', variable)),
  field: v.optional(about("The settings field that holds it, with * for a provider's name.", text)),
  replaces: v.optional(about('The provider whose place it takes.', provider)),
  keys: v.optional(about("Variables that may hold its key, when not that provider's.", v.array(variable))),
  companions: v.optional(about('Other variables that the agent needs to use it, if set.', v.array(variable))),
  keyNameAt: v.optional(about("The field under * that names its key's variable.", text)),
  keyCommandAt: v.optional(about('The field whose command prints its key.', text)),
  keyArgumentsAt: v.optional(about("The field under * that holds that command's arguments.", text)),
  keyCommandVariable: v.optional(about('The variable whose command prints its key.', variable)),
  keyAt: v.optional(about('The field under * that holds its key, or refers to it.', text)),
  headersAt: v.optional(about('The field under * that holds further headers.', text)),
  headerNamesAt: v.optional(about('The field under * that names a variable for each header.', text)),
  headersVariable: v.optional(about('The variable that holds further headers.', variable)),
  headerSeparator: v.optional(about('What parts them. The default is line.', v.picklist(['line', 'comma']))),
  companionFields: v.optional(
    about('Fields that go in with it, from a file that is not copied.', v.array(text)),
  ),
  writeTo: v.optional(about('The file in the private home that gets it, without credentials.', relativePath)),
  env: v.optional(about('Variables to set when it is followed.', env)),
});

const routes = object({
  files: v.optional(
    about(
      "The user's settings files; later ones win. Of a list, the first whose variable is set counts.",
      v.array(v.union([settingsFile, v.array(settingsFile)])),
    ),
  ),
  contentVariable: v.optional(
    about('A variable that holds settings as JSON, and wins over the files.', variable),
  ),
  options: v.optional(
    object({
      select: v.optional(about("The agent's options that select a provider.", words)),
      selectByModel: v.optional(about('Those that select one as NAME/MODEL.', words)),
      assign: v.optional(about('Those that set a field, as FIELD=TOML.', words)),
      settings: v.optional(about('Those that give settings, as JSON or a file.', words)),
      profile: v.optional(about('Those that give the {profile} in the name of a file.', words)),
    }),
  ),
  variablesAt: v.optional(about('The field in which those files set variables.', text)),
  selectedAt: v.optional(about('Fields that select a provider, as NAME or NAME/MODEL.', v.array(text))),
  needsSelection: v.optional(
    about('A provider that the settings define is used only once selected.', v.boolean()),
  ),
  names: v.optional(about("The agent's names for providers and clouds, and sbx's.", v.record(text, service))),
  switches: v.optional(about('Variables that select a cloud, and which.', v.record(variable, service))),
  gateways: v.optional(about('Where a base URL may be set.', v.array(gateway))),
});

export const presetSchema = object({
  $schema: v.optional(v.string()),
  schemaVersion: about('The version of this format that the preset needs.', v.literal(PRESET_SCHEMA_VERSION)),
  name,
  extends: v.optional(
    about('An installed preset to start from. Maps merge, lists replace, null removes.', name),
  ),
  aliases: v.optional(v.array(name)),
  title: text,
  testedWith: about('The version of the agent that the preset was checked against.', text),
  command: about(
    'The name of the agent on PATH.',
    v.pipe(v.string(), v.regex(/^\w[\w.-]*$/, 'must be a name')),
  ),
  install: v.optional(v.array(v.union([npmInstall, folderInstall, pathInstall]))),
  unpack: v.optional(
    about(
      'For an agent that unpacks itself: arguments that make it do so, and the variable that says where.',
      object({ arguments: words, variable }),
    ),
  ),
  providers: about('The model providers that the agent can use.', v.array(provider)),
  singleProvider: v.optional(about('The agent takes one provider at a time.', v.boolean())),
  providerSetup: v.optional(v.record(provider, providerSetup)),
  ownProviders: v.optional(
    about(
      "What points the agent at a user's provider that is like this one, or like any (*).",
      v.record(v.union([v.literal('*'), provider]), object(pointing)),
    ),
  ),
  model: v.optional(about('What tells the agent of --model: {model}, and {id} for its provider.', model)),
  clouds: v.optional(
    about('The clouds that the agent can use, and its settings for each.', v.record(service, cloudSetup)),
  ),
  logins: v.optional(v.record(provider, login)),
  routes: v.optional(about('Where the user may have named a gateway, a private model or a cloud.', routes)),
  programs: v.optional(
    about('Programs that the agent would download if missing, and what for.', withReasons(name)),
  ),
  allow: v.optional(about('Rules that every run needs, and why.', rules)),
  exclude: v.optional(
    about('Telemetry, updates and the like: refused quietly, even under a wildcard.', rules),
  ),
  quirks: v.optional(v.array(oneOf(Object.keys(QUIRKS) as QuirkName[]))),
  env: v.optional(about('Variables to set.', env)),
  passEnv: v.optional(about("Variables to pass from the user's shell.", v.array(variable))),
  files: v.optional(
    about('Files in the private home: text, or a map to merge into JSON, TOML or YAML.', files),
  ),
  copyIn: v.optional(about("Paths in the user's home to copy in, and why.", withReasons(relativePath))),
  setup: v.optional(about("The rest of the user's set-up that follows the agent in.", setupSchema)),
  readOnly: v.optional(
    about(
      'System paths to show read-only if they exist, and why.',
      withReasons(v.pipe(v.string(), v.startsWith('/', 'must be an absolute path'))),
    ),
  ),
  hostRun: v.optional(
    about('Project paths that the agent executes later, and how.', withReasons(relativePath)),
  ),
  arguments: v.optional(
    object({
      always: v.optional(about("Put before the user's arguments.", words)),
      yolo: v.optional(about('The "don\'t ask" flag.', words)),
      headless: v.optional(about('Runs one task, given as {prompt}, and exits.', words)),
      acp: v.optional(
        about('Any of these words starts its ACP mode. With none listed, it always speaks ACP.', words),
      ),
      resume: v.optional(about('Goes on with the last conversation.', words)),
      pathOptions: v.optional(about('Options that name files or folders of the host.', words)),
      noYolo: v.optional(about('Subcommands that reject the yolo flag.', words)),
      valueOptions: v.optional(about('Options whose next word is a value, and so no subcommand.', words)),
      bare: v.optional(about('Subcommands that take no added arguments at all.', words)),
    }),
  ),
});

export type Preset = v.InferOutput<typeof presetSchema> & {
  /** The files that a third-party preset came from, none of which a sandbox may be able to write. */
  readFrom?: string[];
};
export type NpmInstall = v.InferOutput<typeof npmInstall>;
export type Login = v.InferOutput<typeof login>;
export type Gateway = v.InferOutput<typeof gateway>;
export type CloudSetup = v.InferOutput<typeof cloudSetup>;
