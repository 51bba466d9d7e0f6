import * as v from 'valibot';
import { choiceSchema } from './choice-schema.js';
import {
  about,
  env,
  object,
  provider,
  relativePath,
  service,
  text,
  variable,
  words,
} from './schema-parts.js';

const settingsFile = v.pipe(
  v.string(),
  v.regex(/^(~\/|\/|\$\w+(\/|$))/, 'must start with ~/, / or $VARIABLE'),
);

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

export const routesSchema = object({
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
  names: v.optional(
    about(
      "The agent's names for providers and clouds, and sbx's.",
      v.record(text, v.union([service, text], 'must be a name')),
    ),
  ),
  switches: v.optional(about('Variables that select a cloud, and which.', v.record(variable, service))),
  choices: v.optional(
    about('Where the user may have chosen one model. The first that is set counts.', v.array(choiceSchema)),
  ),
  gateways: v.optional(about('Where a base URL may be set.', v.array(gateway))),
});

export type Gateway = v.InferOutput<typeof gateway>;
