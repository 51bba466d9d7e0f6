export { bundledPresets, namesOf } from '../preset/bundled.js';
export { findPreset, readCatalog } from '../preset/catalog.js';
export { presetFileAt } from '../preset/places.js';
export { checkedPreset, draftOf, openPresetFile } from '../preset/read.js';
export type { NpmInstall, Preset } from '../preset/schema.js';
export { presetsByName } from '../preset/third-party.js';
export { pathSlots } from '../preset/path-slots.js';
