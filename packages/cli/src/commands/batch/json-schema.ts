import { configJsonSchema, settingKeys } from '#core/internal/json-schema.js';
import { FIXED_OPTIONS, NAME } from './keys.js';

const text = (description: string): object => ({ description, type: 'string', minLength: 1 });

/** The JSON Schema of a batch file, for editors. */
export function batchJsonSchema(): object {
  const { $schema, properties } = configJsonSchema() as {
    $schema: string;
    properties: Record<string, object>;
  };
  const options = settingKeys().filter((key) => !(key in FIXED_OPTIONS));
  const shared = {
    preset: text('the agent'),
    repo: text('a path or a URL (default: this repository)'),
    repos: {
      description: 'run once in each',
      type: 'array',
      minItems: 1,
      uniqueItems: true,
      items: text('a path or a URL'),
    },
    check: text('a shell command that runs afterwards in the same sandbox, and passes or fails the task'),
    ...Object.fromEntries(options.map((key) => [key, properties[key]])),
  };
  const section = { type: 'object', additionalProperties: false, not: { required: ['repo', 'repos'] } };
  const name = {
    description: 'its result is the branch sbx/NAME',
    type: ['string', 'number'],
    pattern: NAME.source,
  };
  const task = {
    ...section,
    required: ['name', 'prompt'],
    properties: { name, prompt: text('what the agent is to do'), ...shared },
  };
  return {
    $schema,
    title: 'sbx batch file',
    ...section,
    required: ['tasks'],
    properties: {
      $schema: properties.$schema,
      version: properties.version,
      tasks: { type: 'array', minItems: 1, items: task },
      ...shared,
    },
  };
}
