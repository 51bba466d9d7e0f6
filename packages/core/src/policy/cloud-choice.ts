import { CLOUDS } from '../catalog/clouds.js';
import type { ProviderChoice } from '../model/policy.js';
import type { Preset } from '../preset/schema.js';

/** A cloud that the preset can be set up for. Its address and credential are filled in by `completeClouds`. */
export function chooseCloud(name: string, source: string, preset?: Preset): ProviderChoice | undefined {
  if (!preset?.clouds || !Object.hasOwn(preset.clouds, name)) return undefined;
  const provider = { title: CLOUDS[name]?.title ?? name, baseUrl: '', paths: [], keys: [] };
  return { name, provider, mode: 'keyless', source, chosenBy: 'default' };
}

export const isAtAzure = (baseUrl: string): boolean =>
  /^https:\/\/[a-z\d-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com(\/|$)/.test(baseUrl);

export const isCloud = ({ name, provider }: ProviderChoice): boolean =>
  name === 'bedrock' || Object.hasOwn(CLOUDS, name) || isAtAzure(provider.baseUrl);
