/** A place in one of the agent's settings files. */
export interface SettingsField {
  file: string;
  keys: string[];
}

/** A way to a model that the user's shell or agent settings name. It holds no credential. */
export interface Route {
  /** A `service` is a cloud or a local server known by name. `unknown` is a file that may name a route. */
  kind: 'gateway' | 'service' | 'unknown';
  /** The variable that names it, in the shell or in a file. */
  variable?: string;
  /** Missing for the shell. */
  file?: string;
  /** The variable or the dotted field, for messages. */
  setting: string;
  /** A gateway's base URL, without any user, password or query. Missing when the value is no URL. */
  url?: string;
  /** Why the address as written cannot be used. It follows "its address". */
  addressProblem?: string;
  /** The preset's `field` that found it. */
  place?: string;
  /** The keys of its entry, where the settings define several providers. */
  entry?: string[];
  /** Set when `routes.choices` found it. */
  choice?: { model?: string };
  /** A name from `CLOUDS` or from the provider catalogue. */
  service?: string;
  /** What a service's setting holds, such as `1` or a host. */
  value?: string;
  /** Why sbx cannot rely on `file`. It follows the file's name in a sentence. */
  problem?: string;
  /** The provider whose place it takes. */
  replaces?: string;
  /** The provider that is at this address anyway. */
  provider?: string;
  /** Variables that may hold its key, the likeliest first. */
  keys: string[];
  /** The settings field whose command prints its key. */
  keyCommandField?: string;
  /**
   * Whether the agent would use it: for certain, only in the place of `replaces`, or not,
   * because its settings select something else.
   */
  use: 'always' | 'in-place' | 'unselected';
  /** All that must be left out of the copied settings for the agent to use another route. */
  fields: SettingsField[];
}

/**
 * `followed`: the run goes there. `overridden`: the user's options choose another route, and the agent is not
 * told of this one. `unserved`: neither, so no provider is open and no agent starts.
 */
export type RouteOutcome = 'followed' | 'overridden' | 'unserved';

export interface DecidedRoute extends Route {
  outcome: RouteOutcome;
  /** For a followed route: settings that the copy leaves out, because sbx supplies them. */
  supplied?: SettingsField[];
  /** Variables that hold its credentials and never go inside. */
  withheld?: string[];
  /** For an unserved route: why sbx cannot follow it, as the end of a sentence. */
  obstacle?: string;
}
