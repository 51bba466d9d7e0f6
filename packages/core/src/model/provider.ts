export interface Provider {
  title: string;
  /** Where an agent's requests start. Its host is the only one allowed, unless `hosts` lists more. */
  baseUrl: string;
  hosts?: string[];
  /** `METHOD /path` under `baseUrl`: what talking to a model takes, and nothing that stores or uploads. */
  paths: string[];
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
}

/** The providers that a run may choose from, by name. */
export type Catalogue = Record<string, Provider>;
