// Apart from settings.ts, since only the build needs it.
export { settingKeys } from '../settings/definitions.js';
export { configJsonSchema } from '../settings/json-schema.js';
