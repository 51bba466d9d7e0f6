import { getProvider } from '../../catalog/providers.js';
import type { Provider } from '../../model/provider.js';
import { fillTemplate } from '../../text/template.js';
import { findSelections } from '../agent-settings.js';
import type { CloudPlaces, ResolvedCloud } from './places.js';

const REGION = /^[a-z]{2,4}(-[a-z]+){1,2}-\d$/;
const ARN_REGION = /\barn:aws[\w-]*:bedrock:([a-z]{2,4}(?:-[a-z]+){1,2}-\d):/g;
const CREDENTIALS_VARIABLE = 'SBX_AWS_CREDENTIALS';
const MANTLE = {
  baseUrl: 'https://bedrock-mantle.{region}.api.aws',
  paths: [
    ...['/v1', '/openai/v1'].flatMap((at) => [
      `GET,POST ${at}/responses`,
      `POST ${at}/responses/compact`,
      `GET ${at}/models`,
    ]),
    'POST /anthropic/v1/messages',
    'POST /anthropic/v1/messages/count_tokens',
  ],
};

export interface AwsFacts {
  isMantle: boolean;
  /** Arguments and options that may name a model by its ARN. */
  words: string[];
  findProfileRegion(profile: string): string | undefined;
}

/** Bedrock, with an API key, or with credentials that the proxy signs with. */
export function resolveBedrock(places: CloudPlaces, facts: AwsFacts): ResolvedCloud {
  const { cloud, context } = places;
  places.refuseEndpoint(['AWS_ENDPOINT_URL_BEDROCK_RUNTIME']);
  const profile = places.take([...(cloud.profile ?? []), 'AWS_PROFILE']);
  const [named, ...more] = places.read(
    [...(cloud.region ?? []), 'AWS_REGION', 'AWS_DEFAULT_REGION'],
    REGION,
    context.keyEnvironment,
  );
  const fromProfile = facts.findProfileRegion(profile ?? 'default');
  const region = named ?? (fromProfile && REGION.test(fromProfile) ? fromProfile : undefined);
  const own = region ? [region, ...more] : (cloud.defaultRegions ?? ['us-east-1']);
  const models = [
    ...facts.words,
    ...places.read(context.preset?.passEnv),
    ...findSelections(context).map(({ value }) => value),
  ];
  const ofModels = [...models.join(' ').matchAll(ARN_REGION)].map(([, name = '']) => name);
  const regions = [...new Set([...own, ...(cloud.fixedRegions ?? []), ...ofModels])];

  const usual = { ...getProvider('bedrock', context.catalogue), ...(facts.isMantle && MANTLE) };
  const [baseUrl = '', ...others] = regions.map((one) => fillTemplate(usual.baseUrl, { region: one }));
  const allow = Object.assign({}, ...regions.map((one) => fillTemplate(cloud.allow, { region: one })));
  // Left without a region, some agents pick one for each model.
  const env = {
    AWS_EC2_METADATA_DISABLED: 'true',
    ...((region || !cloud.defaultRegions) && { AWS_REGION: own[0]! }),
  };
  const provider: Provider = {
    ...usual,
    baseUrl,
    hosts: others.map((url) => new URL(url).host),
    mayBePrivate: true,
  };
  const buildSetup = (keyAs?: string, signing = {}) => ({
    ...places.buildSetup({ keyAs, env: { ...env, ...signing } }),
    allow,
  });

  const key = places.findKey(usual.keys);
  const command = findCommand(places, profile);
  if (key) return { provider: { ...provider, setup: buildSetup() }, mode: 'key', variable: key };
  // The client signs with these stand-ins, and the proxy signs again.
  const setup = buildSetup('AWS_SECRET_ACCESS_KEY', { AWS_ACCESS_KEY_ID: 'SBXPLACEHOLDER000000' });
  return {
    provider: { ...provider, setup, command, sentAs: 'aws-signature' },
    mode: 'key',
    variable: CREDENTIALS_VARIABLE,
  };
}

/** Undefined when variables hold the credentials. */
function findCommand(places: CloudPlaces, profile: string | undefined): Provider['command'] {
  const { keyEnvironment } = places.context;
  const own = places.take(places.cloud.command);
  const [AccessKeyId, SecretAccessKey, SessionToken] = [
    'ACCESS_KEY_ID',
    'SECRET_ACCESS_KEY',
    'SESSION_TOKEN',
  ].map((name) => places.take([`AWS_${name}`], keyEnvironment));
  if (own) return own;
  if (AccessKeyId && SecretAccessKey) {
    places.values[CREDENTIALS_VARIABLE] = JSON.stringify({ AccessKeyId, SecretAccessKey, SessionToken });
    return undefined;
  }
  return places.buildCommand(
    ['AWS_CONFIG_FILE', 'AWS_SHARED_CREDENTIALS_FILE'],
    [
      'aws',
      'configure',
      'export-credentials',
      '--format=process',
      ...(profile ? [`--profile=${profile}`] : []),
    ],
  );
}
