import type { Environment } from '../model/host.js';
import type { ProviderChoice } from '../model/policy.js';
import type { SettingsField } from '../model/route.js';
import type { RouteSources } from './agent-settings.js';
import type { ProviderFacts } from './choose-providers.js';

/**
 * What a route is resolved from. `environment` is the user's shell alone: a trusted project can set variables
 * with `env`, and must not choose an address or a command that way.
 */
export interface RouteContext extends ProviderFacts, RouteSources {
  /** The shell's variables under those that `--env` sets. Only keys are read from it. */
  keyEnvironment: Environment;
}

/** A route as a provider of this run. */
export interface ResolvedRoute {
  /** Its `provider.setup` points the agent there, and `variable` or `provider.command` gives the key. */
  choice: ProviderChoice;
  /** Credentials read from the settings, under the variable names that `choice` uses. No Policy holds them. */
  values?: Record<string, string>;
  /** Settings to leave out of the copy, because the set-up supplies them. */
  supplied?: SettingsField[];
  /** Variables that hold its credentials, and that no option passes in. */
  withheld?: string[];
}

/** Why a route cannot be followed. It ends the sentence "sbx cannot follow it: ". */
export interface Obstacle {
  obstacle: string;
}

/** Undefined means that sbx knows no way to serve this kind of route. */
export type Resolution = ResolvedRoute | Obstacle | undefined;
