import type { NetworkPolicy } from '@sbx/egress';
import type { BackendName } from './backend.js';
import type { Provider } from './provider.js';
import type { DecidedRoute } from './route.js';

/** Files for the private home, by path: text, or JSON to merge in. */
export type HomeFiles = Record<string, string | Record<string, unknown>>;

/** Where a grant came from, and why it is there. */
export interface Grant {
  source: string;
  reason: string;
}

/**
 * How a provider is reached. With `key`, the proxy adds the key. With `login` and `signing-in` it adds the token, if
 * the login has a broker. Otherwise, and with `signed`, the agent holds the credential. `keyless` only opens the hosts.
 */
export type ProviderMode = 'key' | 'login' | 'signing-in' | 'signed' | 'local' | 'keyless';

export interface ProviderChoice {
  name: string;
  /** Its entry in the catalogue. */
  provider: Provider;
  /** `login` is `sbx login`, and `default` means that the user named none. */
  chosenBy: 'option' | 'config' | 'login' | 'default';
  mode: ProviderMode;
  /** The host's variable that holds the key. */
  variable?: string;
  source: string;
}

/** The reason of a grant that the user named. */
export const ASKED_FOR = 'asked for';

export interface Variable extends Grant {
  name: string;
  /** Without it, the value comes from the host's variable of the same name. */
  value?: string;
  /** The user gave the value. It may be sensitive, and is never printed. */
  given?: true;
}

export interface SecretGrant extends Grant {
  /** The variable inside that holds the placeholder. */
  name: string;
  /** The host's variable that holds the value, unless `command` prints it. */
  variable: string;
  command?: string | string[];
  /** How long the command's answer lasts. With it, the command runs again after that time, and after a 401. */
  lifetimeMs?: number;
  hosts: string[];
  header?: string;
  /** The proxy sets `header` on every request, beside the key. */
  always?: { prefix: string; isPublic: boolean };
  /** The user's provider speaks plain HTTP. */
  overHttp?: boolean;
  /** The provider whose key it is. Missing for the user's own secrets. */
  provider?: string;
  /** One of its hosts is not intercepted, so the real value goes inside. */
  inside: boolean;
}

export interface PathGrant extends Grant {
  path: string;
}

export interface PatternGrant {
  pattern: string;
  source: string;
  /** It was given for this run, not in a config file. */
  isOption?: boolean;
}

export interface PortGrant extends Grant {
  port: number;
  /** For a published port: the host's port, if it is another. */
  hostPort?: number;
  /** The provider that listens there. */
  provider?: string;
  /** Connections go through the proxy as if to this name, so its path rules and keys apply. */
  proxiedAs?: string;
}

/** Everything that a run may do, decided without touching the host. It holds no secret's value. */
export interface Policy {
  providers: ProviderChoice[];
  /** What `--model` names. */
  model?: string;
  /** The routes to a model that the user's shell and agent settings name. */
  routes: DecidedRoute[];
  network: NetworkPolicy;
  noIntercept: string[];
  capture: boolean;
  hostPorts: PortGrant[];
  published: PortGrant[];
  /** Set by `--publish auto`. */
  publishesAll?: true;
  /** Whether to ask about unlisted hosts, if the user said. */
  ask?: boolean;
  /** What each `--with` opens. */
  registries: { name: string; opens: string }[];
  secrets: SecretGrant[];
  /** The `name` of the secret that is the model's key. */
  modelKey?: string;
  /** Later entries win. */
  variables: Variable[];
  /** Added when the run has certificate authorities of its own. */
  trustVariables: Variable[];
  readOnly: PathGrant[];
  writable: PathGrant[];
  hide: PatternGrant[];
  reveal: PatternGrant[];
  /** The variables that hidden variable files still show. */
  revealVariables: PatternGrant[];
  caches: { name: string; source: string }[];
  /** Whether programs inside may make user namespaces. */
  nested: boolean;
  home: 'project' | 'agent' | 'tmp';
  homeFiles: HomeFiles[];
  /** Arguments that the chosen providers add. */
  providerArguments: string[];
  git: 'read-only' | 'commit' | 'push';
  review: boolean;
  /** Where it runs, as far as the user has said. */
  backend: { name?: BackendName; image?: string; runtime?: string; rootfs?: string };
  limits: { memoryBytes?: number; cpus?: number; pids?: number };
  yolo: boolean;
  /** The user asked for ACP. A preset's own ACP mode is filtered without it. */
  acp: boolean;
  quiet: boolean;
  timeoutMs?: number;
  /** Limits on the run's model traffic. */
  budget?: { maxTokens?: number; maxRequests?: number };
}
