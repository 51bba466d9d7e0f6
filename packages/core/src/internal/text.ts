export { detectDataFormat, stringifyJson } from '../text/data-formats.js';
export { parseData } from '../text/document.js';
export { attempt, errnoOf, messageOf, SbxError } from '../text/errors.js';
export { abridged, counted, printable, quoted, quoteForScript, shellWord } from '../text/printable.js';
export { suggestion } from '../text/suggest.js';
export { byteSize, table } from '../text/table.js';
export { fillTemplate, type TemplateValues } from '../text/template.js';
export { stringifyToml } from '../text/toml.js';
