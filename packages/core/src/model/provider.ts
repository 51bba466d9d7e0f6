export interface Provider {
  title: string;
  /** Where an agent's requests start. Its host is the only one allowed, unless `hosts` lists more. */
  baseUrl: string;
  hosts?: string[];
  /** `METHOD /path` under `baseUrl`: what talking to a model takes, and nothing that stores or uploads. */
  paths: string[];
  /** The wire formats that any client may speak to it, where `paths` do not tell. */
  dialects?: string[];
  /** Variables that serve this provider alone, so that having one selects it. */
  keys: string[];
  /** Tokens with other uses. They are used only when the provider is asked for by name. */
  generalKeys?: string[];
  /** The header that carries the key, when it is not `Authorization: Bearer`. */
  header?: string;
  /** Credentials for requests that the agent signs itself, which must therefore be inside. */
  signedWith?: string[];
  /** A server on this port of the host's loopback. */
  localPort?: number;
  /** Variables that point its clients elsewhere, besides NAME_BASE_URL. */
  baseUrlVariables?: string[];
  /** For a provider of the user's own: the built-in one whose dialect it speaks. */
  like?: string;
  /** The user named its address, which may therefore be a private one. */
  mayBePrivate?: boolean;
  /** Prints the key. The choice's `variable` then only names it. */
  command?: string | string[];
  /** For a cloud's credential that is not simply put in place of its placeholder. */
  sentAs?: 'aws-signature' | 'bearer' | 'google-token';
  /** Headers that the proxy sets on each request. */
  addedHeaders?: AddedHeader[];
  /** How the agent is pointed at it, in place of the preset's `providerSetup`. */
  setup?: AgentSetup;
  /** The agent's own name for it, when its settings define it. */
  agentId?: string;
  /** The models that those settings list for it. */
  listedModels?: string[];
}

/** Where a value comes from on the host. */
export interface CredentialSource {
  /** The variable that holds it, unless `command` prints it. */
  variable: string;
  command?: string | string[];
}

export interface AddedHeader extends CredentialSource {
  header: string;
  /** What comes before the value, such as `Bearer `. */
  prefix: string;
  /** It is no credential, so a reply may hold it. */
  isPublic: boolean;
}

/** What points an agent at a provider. Its texts may hold `{baseUrl}`, `{root}`, `{origin}` and `{region}`. */
export interface AgentSetup {
  keys?: string[];
  keyAs?: string;
  requires?: string[];
  allow?: Record<string, string>;
  exclude?: Record<string, string>;
  defaultModel?: string;
  env?: Record<string, string>;
  /** In these, `{key}` is the key's placeholder, and `{placeholder_NAME}` that of the secret NAME. */
  files?: Record<string, string | Record<string, unknown>>;
  arguments?: string[];
}

/** The providers that a run may choose from, by name. */
export type Catalogue = Record<string, Provider>;
