export const tokenOf = (round) => `gho_real-credential-${round}-0123456789abcdef`;

export const HOSTS = {
  foundry: 'shop.services.ai.azure.com',
  azure: 'shop.openai.azure.com',
  vertex: 'europe-west1-aiplatform.googleapis.com',
  express: 'aiplatform.googleapis.com',
  bedrock: 'bedrock-runtime.eu-west-3.amazonaws.com',
  profiles: 'bedrock.eu-west-3.amazonaws.com',
  frankfurt: 'bedrock-runtime.eu-central-1.amazonaws.com',
  mantle: 'bedrock-mantle.eu-central-1.api.aws',
  github: 'copilot-api.shop.ghe.com',
  account: 'api.shop.ghe.com',
  tokens: 'oauth2.googleapis.com',
};

export const ARN = 'arn:aws:bedrock:eu-west-3:123456789012:application-inference-profile/abc';
const AZURE_URL = `https://${HOSTS.azure}`;
const [PROFILE, KEY] = [{ AWS_PROFILE: 'my.work' }, 'real-credential-key'];
const GOOGLE = { GOOGLE_CLOUD_PROJECT: 'shop-1', GOOGLE_CLOUD_LOCATION: 'europe-west1' };
export const CLAUDE_VERTEX = {
  CLAUDE_CODE_USE_VERTEX: '1',
  ANTHROPIC_VERTEX_PROJECT_ID: 'shop-1',
  CLOUD_ML_REGION: 'europe-west1',
};
const crushModel = (name, model) => ({
  '.config/crush/crush.json': JSON.stringify({
    models: { large: { provider: name, model }, small: { provider: name, model } },
  }),
});

/** One route for each cloud always runs. SBX_TEST_ALL=1 runs them all. */
export const ROUTES = [
  {
    always: true,
    agent: 'claude',
    host: 'foundry',
    env: { CLAUDE_CODE_USE_FOUNDRY: '1', ANTHROPIC_FOUNDRY_RESOURCE: 'shop' },
  },
  {
    always: true,
    agent: 'claude',
    host: 'vertex',
    files: { '.claude/settings.json': JSON.stringify({ env: CLAUDE_VERTEX }) },
  },
  {
    always: true,
    agent: 'claude',
    host: 'bedrock',
    env: { ANTHROPIC_MODEL: ARN },
    files: { '.claude/settings.json': JSON.stringify({ env: { CLAUDE_CODE_USE_BEDROCK: '1', ...PROFILE } }) },
  },
  {
    always: true,
    agent: 'copilot',
    host: 'github',
    env: { GH_HOST: 'shop.ghe.com', COPILOT_MODEL: 'gpt-4.1' },
  },
  {
    agent: 'claude',
    host: 'mantle',
    env: { CLAUDE_CODE_USE_MANTLE: '1', AWS_REGION: 'eu-central-1', ...PROFILE },
  },
  {
    agent: 'codex',
    host: 'mantle',
    files: {
      '.codex/config.toml':
        'model_provider = "amazon-bedrock"\n[model_providers.amazon-bedrock.aws]\nprofile = "my.work"\nregion = "eu-central-1"\n',
    },
  },
  {
    agent: 'codex',
    host: 'azure',
    files: {
      '.codex/config.toml': `model_provider = "az"\n[model_providers.az]\nname = "az"\nbase_url = "${AZURE_URL}/openai/v1"\n`,
    },
  },
  {
    agent: 'copilot',
    host: 'azure',
    env: {
      COPILOT_PROVIDER_TYPE: 'azure',
      COPILOT_PROVIDER_BASE_URL: AZURE_URL,
      COPILOT_MODEL: 'gpt-4.1',
      COPILOT_PROVIDER_API_KEY: KEY,
    },
  },
  { agent: 'gemini', host: 'vertex', env: { GOOGLE_GENAI_USE_VERTEXAI: 'true', ...GOOGLE } },
  { agent: 'gemini', host: 'express', env: { GOOGLE_GENAI_USE_VERTEXAI: 'true', GOOGLE_API_KEY: KEY } },
  { agent: 'pi', host: 'azure', env: { AZURE_OPENAI_RESOURCE_NAME: 'shop', AZURE_OPENAI_API_KEY: KEY } },
  { agent: 'pi', host: 'vertex', env: GOOGLE, options: ['--provider', 'vertex'] },
  { agent: 'pi', host: 'bedrock', env: PROFILE, options: ['--provider', 'bedrock'] },
  {
    agent: 'pi',
    host: 'frankfurt',
    env: { AWS_BEARER_TOKEN_BEDROCK: tokenOf(1) },
    lasts: true,
    args: ['--model', 'eu.amazon.nova-2-lite-v1:0'],
  },
  {
    agent: 'pi',
    host: 'github',
    env: { GH_HOST: 'shop.ghe.com' },
    options: ['--provider', 'github-enterprise'],
  },
  {
    agent: 'opencode',
    host: 'azure',
    env: { AZURE_RESOURCE_NAME: 'shop' },
    args: ['--model', 'azure/gpt-5.4'],
  },
  {
    agent: 'opencode',
    host: 'vertex',
    env: { GOOGLE_VERTEX_PROJECT: 'shop-1', GOOGLE_VERTEX_LOCATION: 'europe-west1' },
    args: ['--model', 'google-vertex/gemini-3.1-flash-lite'],
  },
  { agent: 'opencode', host: 'bedrock', env: PROFILE, options: ['--provider', 'bedrock'] },
  {
    agent: 'opencode',
    host: 'github',
    env: { GH_HOST: 'shop.ghe.com' },
    options: ['--provider', 'github-enterprise'],
    args: ['--model', 'github-copilot/gpt-5.6-luna'],
  },
  { agent: 'crush', host: 'azure', env: { AZURE_OPENAI_API_ENDPOINT: AZURE_URL, AZURE_OPENAI_API_KEY: KEY } },
  {
    agent: 'crush',
    host: 'vertex',
    env: { VERTEXAI_PROJECT: 'shop-1', VERTEXAI_LOCATION: 'europe-west1' },
    files: crushModel('vertexai', 'gemini-2.5-pro'),
  },
  { agent: 'crush', host: 'bedrock', env: PROFILE, options: ['--provider', 'bedrock'] },
].filter(({ always }) => always || process.env.SBX_TEST_ALL);
