import { cloudFields } from './cloud-schema.js';
import * as v from 'valibot';
import { QUIRKS, type QuirkName } from '../catalog/quirks.js';
import { brokerSchema } from './broker-schema.js';
import { installSchema, unpackSchema } from './install-schema.js';
import { namedProviderSetup, oauthSchema, providerSetup, vendorProvider } from './provider-schema.js';
import { routesSchema } from './routes-schema.js';
import {
  about,
  env,
  files,
  name,
  object,
  oneOf,
  provider,
  relativePath,
  rules,
  text,
  variable,
  withReasons,
  words,
} from './schema-parts.js';
import { setupSchema } from './setup-schema.js';
import { testSchema } from './test-schema.js';
import { yoloSchema } from './yolo-schema.js';

export const PRESET_SCHEMA_VERSION = 1;

const pointing = { env: v.optional(env), files: v.optional(files), arguments: v.optional(words) };

const model = object({
  ...pointing,
  from: v.optional(about('Variables and settings fields in which the user may have named a model.', words)),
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
  oauth: v.optional(
    about('For a provider whose OAuth sbx knows: stands for the rules and `broker`.', oauthSchema),
  ),
  broker: v.optional(
    about('How sbx keeps the tokens outside. Without it, the agent holds them.', brokerSchema),
  ),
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
  install: v.optional(installSchema),
  unpack: v.optional(about('For an agent that unpacks itself. All projects share the result.', unpackSchema)),
  providers: about('The model providers that the agent can use.', v.array(provider)),
  singleProvider: v.optional(about('The agent takes one provider at a time.', v.boolean())),
  vendorProviders: v.optional(
    about("Providers that sbx does not know, such as the vendor's own.", v.record(name, vendorProvider)),
  ),
  dialects: v.optional(
    about(
      'Set-up for all, for local servers, or by wire format: openai-chat, openai-responses, anthropic or gemini.',
      v.record(v.string(), providerSetup),
    ),
  ),
  providerSetup: v.optional(v.record(provider, namedProviderSetup)),
  ownProviders: v.optional(
    about(
      "What points the agent at a user's provider that is like this one, or like any (*).",
      v.record(provider, object(pointing)),
    ),
  ),
  model: v.optional(about('What tells the agent of --model: {model}, and {id} for its provider.', model)),
  clouds: v.optional(
    about('The clouds that the agent can use, and its settings for each.', v.record(provider, cloudSetup)),
  ),
  logins: v.optional(v.record(provider, login)),
  routes: v.optional(
    about('Where the user may have named a gateway, a private model or a cloud.', routesSchema),
  ),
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
  macosPaths: v.optional(
    about(
      'For a system path of Linux in `readOnly` or `routes.files`, where macOS keeps the same.',
      v.record(
        v.pipe(v.string(), v.startsWith('/', 'must be an absolute path')),
        v.pipe(v.string(), v.startsWith('/Library/', 'must be in /Library')),
      ),
    ),
  ),
  test: v.optional(about('What `sbx preset test` cannot find out by itself.', testSchema)),
  hostRun: v.optional(
    about('Project paths that the agent executes later, and how.', withReasons(relativePath)),
  ),
  yolo: v.optional(about('What --yolo does besides adding arguments.yolo.', yoloSchema)),
  arguments: v.optional(
    object({
      always: v.optional(about("Put before the user's arguments.", words)),
      yolo: v.optional(about('The "don\'t ask" flag.', words)),
      headless: v.optional(about('Runs one task, given as {prompt}, and exits.', words)),
      acp: v.optional(
        about(
          'Any of these, each one or more words, starts its ACP mode. With none listed, it always speaks ACP.',
          words,
        ),
      ),
      resume: v.optional(about('Goes on with the last conversation.', words)),
      pathOptions: v.optional(about('Options that name files or folders of the host.', words)),
      noYolo: v.optional(about('Subcommands and options that reject the yolo flag.', words)),
      valueOptions: v.optional(about('Options whose next word is a value, and so no subcommand.', words)),
      bare: v.optional(about('Subcommands that take no added arguments at all.', words)),
    }),
  ),
});

export type Preset = v.InferOutput<typeof presetSchema> & {
  /** The files that a third-party preset came from, none of which a sandbox may be able to write. */
  readFrom?: string[];
};
export type { NpmInstall } from './install-schema.js';
export type Login = v.InferOutput<typeof login>;
export type { Gateway } from './routes-schema.js';
export type CloudSetup = v.InferOutput<typeof cloudSetup>;
