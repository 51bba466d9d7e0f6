import * as v from 'valibot';
import { env, object, oneOf, optionalField, relativePath, text, words } from './schema-parts.js';

export const yoloSchema = object({
  env: optionalField('Variables to set.', env),
  // Text could not be taken back once the agent had changed the file.
  files: optionalField(
    'Settings to merge into the private home. The next run without --yolo takes them back.',
    v.record(relativePath, v.record(v.string(), v.unknown(), 'must be a map of settings')),
  ),
  after: optionalField(
    'Arguments that go right after a subcommand, in place of arguments.yolo.',
    v.record(text, words),
  ),
  byDefault: optionalField(
    'When the agent approves its own steps even without --yolo.',
    oneOf(['always', 'headless']),
  ),
});
