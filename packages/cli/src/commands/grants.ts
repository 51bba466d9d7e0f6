import { ruleListLayers, splitByEffect, type Layer } from '#core/internal/settings.js';

/** What a project's file loosens, with the rules of the lists that it names. */
export const listGrants = (layers: Layer[], project: string): string[] =>
  [...layers, ...ruleListLayers(layers)].flatMap((layer) => splitByEffect(layer, project).grants);
