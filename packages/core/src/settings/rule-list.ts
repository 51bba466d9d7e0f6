import { SbxError } from '../errors.js';
import { printable } from '../text/printable.js';
import { gather, type Layer } from './settings.js';
import { readUserText } from './text-file.js';
import { readRule } from './values.js';

/** The rules of a list: one to a line, with `#` comments. */
export function parseRuleList(text: string, file: string): string[] {
  return text.split('\n').flatMap((line, index) => {
    const rule = line.replace(/(^|\s)#.*/s, '').trim();
    try {
      return rule === '' ? [] : [readRule(rule).text];
    } catch (error) {
      if (!(error instanceof SbxError)) throw error;
      throw new SbxError('bad-config', `${printable(file)}:${index + 1}: ${error.message}`);
    }
  });
}

const readRuleList = (file: string): string[] => parseRuleList(readUserText(file), file);

/** One layer for each list that the given layers name. */
export const ruleListLayers = (layers: Layer[]): Layer[] =>
  gather(layers, 'allowFrom').map(({ value: file }) => ({ file, settings: { allow: readRuleList(file) } }));
