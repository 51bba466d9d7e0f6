export type { ConfigFile } from '../settings/config-file.js';
export { filesOf, projectConfigPlaces, userConfigPlaces } from '../settings/config-places.js';
export { searchConfigs } from '../settings/config-search.js';
export { DEFINITIONS, settingKeys } from '../settings/definitions.js';
export { readConfiguration } from '../settings/layers.js';
export { ruleListLayers } from '../settings/rule-list.js';
export { prepareSave } from '../settings/save-settings.js';
export { collectSetting, flagOf, latestSetting, type Layer, type Settings } from '../settings/settings.js';
export { contentDigest, isTrusted, revokeTrust, splitByEffect, trust } from '../settings/trust.js';
export {
  isVariablePattern,
  readChoice,
  readDuration,
  readPort,
  readRule,
  readSize,
  readVariable,
} from '../settings/values.js';
