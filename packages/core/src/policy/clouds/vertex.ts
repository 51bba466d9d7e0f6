import { GOOGLE_TOKEN_URL } from '../../catalog/clouds.js';
import { RouteObstacle } from '../credential-sources.js';
import type { CloudPlaces, ResolvedCloud } from './places.js';

const METHODS = ['generateContent', 'streamGenerateContent', 'countTokens', 'rawPredict', 'streamRawPredict'];
const TOKEN_VARIABLES = ['CLOUDSDK_AUTH_ACCESS_TOKEN', 'GOOGLE_OAUTH_ACCESS_TOKEN'];
const TOKEN_COMMAND = ['gcloud', 'auth', 'application-default', 'print-access-token'];
// Google's clients trade this for a token, and the proxy answers them with the placeholder.
const STAND_IN_LOGIN = {
  type: 'authorized_user',
  client_id: 'sbx',
  client_secret: 'unused',
  refresh_token: 'unused',
};

function hostOf(region: string): string {
  if (region === 'global') return 'aiplatform.googleapis.com';
  return /^(us|eu)$/.test(region)
    ? `aiplatform.${region}.rep.googleapis.com`
    : `${region}-aiplatform.googleapis.com`;
}

/** Vertex AI. The token is good for all of Google Cloud, so it goes only to the models of the user's project. */
export function resolveVertex(places: CloudPlaces): ResolvedCloud {
  const { cloud } = places;
  places.refuseEndpoint();
  const key = places.findKey(cloud.keys);
  const [project] = places.read(cloud.project, /^([a-z\d.-]+:)?[a-z\d][a-z\d-]*$/);
  if (!project && !key) throw new RouteObstacle(`it has no project. Set ${cloud.project?.[0]}`);
  const named = places.read(cloud.region, /^[a-z]+(-[a-z]+\d+)?$/);
  const regions = named.length > 0 ? named : (cloud.defaultRegions ?? []);
  const [host = hostOf('global'), ...hosts] = new Set([...regions, ...(key ? ['global'] : [])].map(hostOf));
  // An API key belongs to one project, and its requests need not name it.
  const scopes = [...(project ? [`/projects/${project}/locations/*`] : []), ...(key ? [''] : [])];
  const paths = ['/v1', '/v1beta1'].flatMap((version) =>
    scopes.flatMap((scope) =>
      METHODS.map((method) => `POST ${version}${scope}/publishers/*/models/*:${method}`),
    ),
  );
  const provider = {
    title: 'Vertex AI',
    baseUrl: `https://${host}`,
    hosts,
    paths,
    keys: [],
    mayBePrivate: true,
  };
  if (key) {
    return {
      provider: { ...provider, header: 'x-goog-api-key', setup: places.buildSetup() },
      mode: 'key',
      variable: key,
    };
  }
  const token = places.findKey(TOKEN_VARIABLES);
  const command = places.buildCommand(['GOOGLE_APPLICATION_CREDENTIALS', 'CLOUDSDK_CONFIG'], TOKEN_COMMAND);
  const setup = places.buildSetup({
    keyAs: 'SBX_GOOGLE_TOKEN',
    env: { METADATA_SERVER_DETECTION: 'none' },
    allow: { [`POST ${GOOGLE_TOKEN_URL.slice('https://'.length)}`]: 'answered by sbx, with a placeholder' },
    files: { '.config/gcloud/application_default_credentials.json': STAND_IN_LOGIN },
  });
  return {
    provider: { ...provider, setup, command: token ? undefined : command, sentAs: 'google-token' },
    mode: 'key',
    variable: token ?? 'SBX_GOOGLE_TOKEN',
  };
}
