import { listAnyModelPaths, versionOf } from '../catalog/gateways.js';
import { getProvider, PROVIDERS } from '../catalog/providers.js';
import type { Environment } from '../model/host.js';
import type { AgentSetup, Catalogue, Provider } from '../model/provider.js';
import { catalogueOf } from '../preset/catalogue-of.js';
import type { Preset } from '../preset/schema.js';
import type { OwnProvider } from '../settings/own-providers.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { fillTemplate } from '../text/template.js';
import { CredentialSources, RouteObstacle } from './credential-sources.js';
import { findAgentId } from './model-choice.js';

/** The built-in providers, the preset's and the user's. Only for those in `chosen` are the headers' values read. */
export function extendCatalogue(
  entries: OwnProvider[],
  chosen: string[],
  { preset, environment, home }: { preset?: Preset; environment: Environment; home: string },
): { catalogue: Catalogue; values: Record<string, string> } {
  const catalogue = { ...catalogueOf(preset) };
  const values = {};
  for (const { name, file, like, baseUrl, key, command, headers } of entries) {
    // Either would otherwise get the other's key or login.
    if (Object.hasOwn(preset?.vendorProviders ?? {}, name)) {
      throw new SbxError(
        'bad-config',
        printable(
          `${file}: providers.${name}: the preset ${preset?.name} has a provider of this name. Rename yours, such as to my-${name}.`,
        ),
      );
    }
    const sources = new CredentialSources(name, environment);
    const variable = command ? sources.nameFor('key') : key;
    const provider = { ...createProviderLike(like, baseUrl, variable, preset), title: name, command };
    catalogue[name] = provider;
    if (!chosen.includes(name)) continue;
    try {
      provider.addedHeaders = Object.entries(headers).map(([header, text]) =>
        sources.readHeader(header, text, home),
      );
    } catch (error) {
      if (!(error instanceof RouteObstacle)) throw error;
      throw new SbxError('bad-input', printable(`${file}: providers.${name}: ${error.message}.`));
    }
    Object.assign(values, sources.values);
  }
  return { catalogue, values };
}

/** A built-in provider at another address. Its `setup` is missing if the preset cannot point its agent there. */
export function createProviderLike(like: string, address: string, key?: string, preset?: Preset): Provider {
  const original = getProvider(like, PROVIDERS);
  const { origin, pathname, host } = new URL(address);
  const path = pathname.replace(/\/$/, '');
  // Anthropic's and Gemini's clients append the version, so people write those addresses without it.
  const lacksVersion = original.header ? !path.endsWith(versionOf(original)) : original.localPort && !path;
  return {
    title: host,
    like,
    baseUrl: origin + path + (lacksVersion ? versionOf(original) : ''),
    paths: original.localPort ? listAnyModelPaths() : original.paths,
    keys: key ? [key] : [],
    header: original.header,
    mayBePrivate: true,
    setup: preset ? findSetupLike(like, key, preset) : {},
  };
}

/** Whether the preset's usual set-up for a provider already tells the agent its address. */
export const namesAddress = (setup: AgentSetup = {}): boolean =>
  /\{(baseUrl|root|origin)\}/.test(JSON.stringify(setup));

function findSetupLike(like: string, key: string | undefined, preset: Preset): AgentSetup | undefined {
  // Its further rules are for the vendor's hosts, which stay closed.
  const { allow: _, ...usual } = preset.providerSetup?.[like] ?? {};
  const pointing = namesAddress(usual) ? {} : (preset.ownProviders?.[like] ?? preset.ownProviders?.['*']);
  if (!pointing) return undefined;
  const setup: AgentSetup = { ...usual, ...fillTemplate(pointing, { id: findAgentId(like, preset) }) };
  const keyAs = setup.keyAs ?? (key && setup.keys?.includes(key) ? key : PROVIDERS[like]?.keys[0]);
  // Agents do not start without a key, even where the server needs none.
  const dummy = !key && keyAs ? { [keyAs]: 'unused' } : {};
  return { ...setup, keyAs, env: { ...setup.env, ...dummy } };
}
