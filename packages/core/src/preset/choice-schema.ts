import * as v from 'valibot';
import { about, object, optionalField, text, variable } from './schema-parts.js';

/** Each is `$VARIABLE` or a dotted field, and the first that is set counts. */
const places = v.array(text);

export const choiceSchema = object({
  entries: optionalField('The lists or tables whose entries are models.', places),
  match: optionalField(
    "An entry's fields, its name first, and the places that select by them. `key` is its key in the table.",
    v.record(text, text),
  ),
  orFirstWith: optionalField(
    'With no match, the first entry whose list holds this value, or that has no such list.',
    v.record(text, text),
  ),
  provider: about('The provider or protocol, by a name that routes.names translates.', places),
  defaultProvider: optionalField('The provider when only a model is named.', text),
  model: about("The model's name.", places),
  baseUrl: optionalField("The address, if not the provider's own.", places),
  path: optionalField('The path under that address. Without one, the agent appends the version.', places),
  keyName: optionalField("The name of the key's variable.", places),
  key: optionalField('The key, or a reference to its variable.', places),
  headers: optionalField('Further headers, as a table or as text.', places),
  carry: optionalField('Variables to set inside, each from its places.', v.record(variable, places)),
  omit: optionalField('Fields to leave out of the copied settings.', v.array(text)),
  keepsEntry: optionalField(
    'The agent reads the chosen entry inside too, so it is not left out.',
    v.boolean(),
  ),
});

export type ChoiceFormat = v.InferOutput<typeof choiceSchema>;
