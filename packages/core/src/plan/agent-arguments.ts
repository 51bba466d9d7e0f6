import type { Policy } from '../model/policy.js';
import { isBare, startsAcp } from '../preset/modes.js';
import type { Preset } from '../preset/schema.js';
import { fillTemplate, type TemplateValues } from '../text/template.js';

/** The preset's arguments, then the user's, which are never changed. */
export function agentArguments(
  preset: Preset,
  policy: Policy,
  asked: string[],
  values: TemplateValues,
): string[] {
  const { always = [], yolo = [], noYolo = [], valueOptions = [] } = preset.arguments ?? {};
  const [acp] = preset.arguments?.acp ?? [];
  const given = policy.acp && acp && !startsAcp(preset, asked) ? [...acp.split(' '), ...asked] : asked;
  if (isBare(preset, given)) return given;
  const words = listKeywords(given, valueOptions);
  const subcommands = preset.yolo?.after ?? {};
  const position = words.findIndex((word) => Object.hasOwn(subcommands, word));
  const flag = subcommands[words[position] ?? ''] ?? yolo;
  const refusing = [...noYolo, ...flag.slice(0, 1).map(optionName)];
  const added = policy.yolo && !words.some((word) => refusing.includes(word)) ? flag : [];
  return [
    ...fillTemplate([...always, ...policy.providerArguments], values),
    ...given.toSpliced(position + 1, 0, ...fillTemplate(added, values)),
  ];
}

/** Whether these arguments make the agent do one task without taking over the screen. */
export function isHeadless(preset: Preset, given: string[]): boolean {
  return isBare(preset, given) || hasTask(preset, given);
}

/** Whether these arguments give the agent a prompt to work on by itself. */
export function hasTask(preset: Preset, given: string[]): boolean {
  const { headless: [first] = [], valueOptions = [] } = preset.arguments ?? {};
  if (first === undefined || isBare(preset, given)) return false;
  if (first !== '{prompt}') return given.map(optionName).includes(optionName(first));
  return listKeywords(given, valueOptions).some((word) => /^[^-]/.test(word));
}

const optionName = (word: string): string => word.replace(/^(-[^=]+)=.*/s, '$1');

/** Each argument as a subcommand or an option's name. An option's value becomes empty. */
const listKeywords = (given: string[], valueOptions: string[]): string[] =>
  given.map((word, index) => (valueOptions.includes(given[index - 1] ?? '') ? '' : optionName(word)));
