import type { ProviderChoice } from '../../model/policy.js';
import { fillTemplate } from '../../text/template.js';
import { isAtAzure } from '../cloud-choice.js';
import { RouteObstacle } from '../credential-sources.js';
import type { CloudPlaces, ResolvedCloud } from './places.js';

const ADDRESS = /^https:\/\/[a-z\d][a-z\d.-]*(:\d+)?(\/[\w.-]+)*\/?(\?.*)?$/i;
const OPENAI = ['POST /chat/completions', 'GET,POST /responses', 'POST /responses/compact', 'GET /models'];
const PATHS = [
  ...['/openai', '/openai/v1', '/openai/deployments/*'].flatMap((prefix) =>
    OPENAI.map((path) => path.replace(' ', ` ${prefix}`)),
  ),
  'POST /anthropic/v1/messages',
  'POST /anthropic/v1/messages/count_tokens',
];
const TOKEN_VARIABLE = 'SBX_AZURE_TOKEN';

const buildTokenCommand = (places: CloudPlaces): string[] =>
  places.buildCommand(
    ['AZURE_CONFIG_DIR'],
    'az account get-access-token --resource https://cognitiveservices.azure.com --query accessToken --output tsv'.split(
      ' ',
    ),
  );

/** Azure OpenAI and Foundry, with a key, a token from a variable, or an Entra token from `az`. */
export function resolveAzure(places: CloudPlaces): ResolvedCloud {
  const { endpoint = [], resource: resourcePlaces = [], addresses = [], keys = [], tokens } = places.cloud;
  const [named] = places.read(endpoint, ADDRESS);
  const [resource] = named ? [] : places.read(resourcePlaces, /^[a-z\d][a-z\d-]*$/i);
  if (!named && !resource) {
    throw new RouteObstacle(`it has no address. Set ${[...resourcePlaces, ...endpoint].join(' or ')}`);
  }
  const [first, ...others] = (named ? [named] : fillTemplate(addresses, { resource })).map(
    (url) => new URL(url),
  );
  if (!first) throw new RouteObstacle('the preset gives no address for a resource');
  const prefix = first.pathname.replace(/\/(openai|anthropic)(\/.*)?$|\/$/, '');
  const key = places.findKey(keys);
  const token = places.findKey(tokens);
  const provider = {
    title: 'Azure',
    baseUrl: first.origin + prefix,
    hosts: others.map(({ host }) => host),
    paths: isAtAzure(first.origin) ? PATHS : [...PATHS, ...OPENAI, 'POST /v1/messages'],
    keys,
    header: 'api-key',
    // Private endpoints are common.
    mayBePrivate: true,
    setup: places.buildSetup({ keyAs: places.cloud.keyAs ?? keys[0] }),
  };
  if (key) return { provider, mode: 'key', variable: key };
  const command = token ? undefined : buildTokenCommand(places);
  return {
    provider: { ...provider, command, sentAs: 'bearer' },
    mode: 'key',
    variable: token ?? TOKEN_VARIABLE,
  };
}

/** Some agents know Azure only as a base URL. It gets Azure's paths, and an Entra token if it has no credential. */
export function completeAzureGateway(choice: ProviderChoice, places: CloudPlaces): ProviderChoice {
  const { provider, mode } = choice;
  const { host } = new URL(provider.baseUrl);
  const allow = Object.fromEntries(PATHS.map((path) => [path.replace(' ', ` ${host}`), "Azure's models"]));
  const setup = { ...provider.setup, allow: { ...provider.setup?.allow, ...allow } };
  const hasCredential = mode !== 'keyless' || provider.addedHeaders?.some(({ isPublic }) => !isPublic);
  if (hasCredential) return { ...choice, provider: { ...provider, setup } };
  const command = buildTokenCommand(places);
  return {
    ...choice,
    mode: 'key',
    variable: TOKEN_VARIABLE,
    provider: { ...provider, setup, command, sentAs: 'bearer' },
  };
}
