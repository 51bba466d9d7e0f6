/** What one kind of client needs in order to work inside. Values may use {proxy}, {proxyPort} and {home}. */
export interface Quirk {
  reason: string;
  env?: Record<string, string>;
  files?: Record<string, string>;
  /** Added when the run has certificate authorities of its own. Values may use {inside}. */
  trustEnv?: Record<string, string>;
}

// httpx rejects [::1] in this list.
const LOOPBACK = 'localhost,127.0.0.1,::1,0.0.0.0,sbx';
const ALL_ROOTS = '{inside}/ca-bundle.pem';

const JAVA_PROXY = [
  ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort={proxyPort}`),
  '-Daether.connector.http.useSystemProperties=true',
].join(' ');

export const QUIRKS = {
  'proxy-variables': {
    reason: 'most clients read one of these spellings',
    env: {
      HTTP_PROXY: '{proxy}',
      HTTPS_PROXY: '{proxy}',
      http_proxy: '{proxy}',
      https_proxy: '{proxy}',
      NO_PROXY: LOOPBACK,
      no_proxy: LOOPBACK,
    },
    trustEnv: { SSL_CERT_FILE: ALL_ROOTS, CURL_CA_BUNDLE: ALL_ROOTS, WGETRC: '{inside}/wgetrc' },
  },
  node: {
    reason: "Node's fetch ignores the proxy variables without it",
    env: { NODE_USE_ENV_PROXY: '1' },
    trustEnv: { NODE_EXTRA_CA_CERTS: '{inside}/ca-extra.pem' },
  },
  java: {
    reason: 'Java, Maven and Gradle read only system properties',
    env: { JAVA_TOOL_OPTIONS: JAVA_PROXY },
    trustEnv: { JAVA_TOOL_OPTIONS: `${JAVA_PROXY} -Djavax.net.ssl.trustStore={inside}/ca-bundle.jks` },
  },
  git: {
    reason: "a proxy in the repository's config would win over the variables",
    env: {
      GIT_CONFIG_SYSTEM: '{inside}/gitconfig',
      // One variable, not GIT_CONFIG_KEY_0 and its kin: some agents drop every name with KEY in it.
      GIT_CONFIG_PARAMETERS: "'http.proxy={proxy}'",
    },
    trustEnv: { GIT_SSL_CAINFO: ALL_ROOTS },
  },
  npm: {
    reason: "a proxy or CA file in the project's .npmrc would win over the variables",
    env: {
      npm_config_proxy: '{proxy}',
      npm_config_https_proxy: '{proxy}',
      npm_config_update_notifier: 'false',
    },
    trustEnv: { npm_config_cafile: ALL_ROOTS },
  },
  pnpm: {
    reason: 'pnpm moves its store into a project that is a separate mount',
    env: { pnpm_config_store_dir: '{home}/.local/share/pnpm/store' },
    files: { '.config/pnpm/rc': 'store-dir={home}/.local/share/pnpm/store\n' },
  },
  python: {
    reason: 'pip and requests bring roots of their own',
    trustEnv: { PIP_CERT: ALL_ROOTS, REQUESTS_CA_BUNDLE: ALL_ROOTS, AWS_CA_BUNDLE: ALL_ROOTS },
  },
  cargo: { reason: 'cargo may bring roots of its own', trustEnv: { CARGO_HTTP_CAINFO: ALL_ROOTS } },
  'do-not-track': { reason: 'many tools take it as "no telemetry"', env: { DO_NOT_TRACK: '1' } },
} satisfies Record<string, Quirk>;

export type QuirkName = keyof typeof QUIRKS;

/** Any agent may run any of these clients, so every sandbox gets them. */
export const DEFAULT_QUIRKS: QuirkName[] = [
  'proxy-variables',
  'node',
  'java',
  'git',
  'npm',
  'pnpm',
  'python',
  'cargo',
];
