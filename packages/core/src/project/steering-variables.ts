// Agents, Bun and many tools load a project's .env into their own environment, where a variable can name code or a host.
import type { HostRunFile } from '../model/host-run.js';
import type { Preset } from '../preset/schema.js';

export const VARIABLES_WHY = 'agents and other tools load their variables from it';

/** The names that are loaded unasked. Templates such as .env.example are not. */
export const isLoadedVariableFile = (name: string): boolean =>
  /^\.env(\.(development|production|test))?(\.local)?$/i.test(name);

/** The variables that move an agent's settings or its provider, as a row of the table of host-run files. */
export function describeSteeringVariables({ setup = {}, routes = {} }: Preset): HostRunFile {
  const { files = [], gateways = [], contentVariable } = routes;
  const places = [...Object.values(setup.movedBy ?? {}), ...files.flat()];
  const variables = [
    ...places.map((place) => /^\$(\w+)/.exec(place)?.[1]),
    ...gateways.flatMap(({ variable, keyCommandVariable }) => [variable, keyCommandVariable]),
    ...(setup.variablePrefixes ?? []).map((prefix) => `${prefix}*`),
    contentVariable,
  ].filter((name) => name !== undefined);
  return { path: '.env', why: VARIABLES_WHY, editable: true, variables: [...new Set(variables)] };
}
