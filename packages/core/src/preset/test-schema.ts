import * as v from 'valibot';
import { object, optionalField, text } from './schema-parts.js';

/** What `sbx preset test` cannot find out by itself. No run reads it. */
export const testSchema = object({
  shellTool: optionalField('The tool that runs commands, if the test does not recognise it.', text),
  shellArgument: optionalField("That tool's argument for the command.", text),
  needsAccount: optionalField('Why its full screen stops at a login although it has a key.', text),
  asksRegistry: optionalField("Why it asks npm's registry, if nothing switches that off.", text),
  writes: optionalField('Names that it always makes in the project, and what for.', v.record(text, text)),
});
