import type { Policy } from '../model/policy.js';
import { startsAcp } from '../preset/modes.js';
import type { Preset } from '../preset/schema.js';
import { fillTemplate, type TemplateValues } from '../text/template.js';

/** The preset's arguments, then the user's, which are never changed. */
export function agentArguments(
  preset: Preset,
  policy: Policy,
  asked: string[],
  values: TemplateValues,
): string[] {
  const { always = [], yolo = [], noYolo = [], bare = [], valueOptions = [] } = preset.arguments ?? {};
  const [acp] = preset.arguments?.acp ?? [];
  const given = policy.acp && acp && !startsAcp(preset, asked) ? [acp, ...asked] : asked;
  if (bare.includes(given[0] ?? '')) return given;
  const words = given.filter((_, index) => !valueOptions.includes(given[index - 1] ?? ''));
  const takesYolo = policy.yolo && !words.some((word) => noYolo.includes(word) || word === yolo[0]);
  return [
    ...fillTemplate([...always, ...policy.providerArguments, ...(takesYolo ? yolo : [])], values),
    ...given,
  ];
}

/** Whether these arguments make the agent do one task without taking over the screen. */
export const isHeadless = (preset: Preset, given: string[]): boolean =>
  given.includes(preset.arguments?.headless?.[0] ?? '') ||
  (preset.arguments?.bare ?? []).includes(given[0] ?? '');
