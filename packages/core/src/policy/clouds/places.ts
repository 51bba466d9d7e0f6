import type { ProviderChoice } from '../../model/policy.js';
import type { AgentSetup, Provider } from '../../model/provider.js';
import type { SettingsField } from '../../model/route.js';
import type { CloudSetup } from '../../preset/schema.js';
import { quoted } from '../../text/printable.js';
import { findFields, findVariable, type Found } from '../agent-settings.js';
import { refuseDoubtfulFile, RouteObstacle } from '../credential-sources.js';
import type { RouteContext } from '../resolved-route.js';

/** A cloud as a provider, and where its credential comes from. */
export type ResolvedCloud = Pick<ProviderChoice, 'provider' | 'mode' | 'variable'>;

const isVariable = (place: string): boolean => /^[A-Z][A-Z\d_]*$/.test(place);

/** Reads a cloud's settings from the places that the preset names, and notes what the sandbox needs of them. */
export class CloudPlaces {
  readonly cloud: CloudSetup;
  readonly context: RouteContext;
  /** Credentials that were read from the agent's settings. */
  readonly values: Record<string, string> = {};
  /** Settings to leave out of the copy. */
  readonly supplied: SettingsField[] = [];
  readonly #passed: Record<string, string> = {};

  constructor(cloud: CloudSetup, context: RouteContext) {
    this.cloud = cloud;
    this.context = context;
    for (const variable of cloud.passEnv ?? []) this.read([variable]);
    for (const place of cloud.omit ?? []) this.take([place]);
  }

  /** The values of these places, which the agent gets too. Each must fit `pattern`, as it becomes part of a rule. */
  read(places: string[] = [], pattern = /^/, environment = this.context.environment): string[] {
    const expand = (place: string) =>
      place.endsWith('*')
        ? this.#listVariables().filter((name) => name.startsWith(place.slice(0, -1)))
        : place;
    return places.flatMap(expand).flatMap((place) => {
      const [found] = this.#find(place, environment);
      if (!found) return [];
      if (!pattern.test(found.value)) {
        throw new RouteObstacle(
          `${found.setting} is ${quoted(found.value)}, which is not valid there. Correct it`,
        );
      }
      if (isVariable(place)) this.#passed[place] = found.value;
      return found.value;
    });
  }

  /** The first value of these places, which stays outside. */
  take(places: string[] = [], environment = this.context.environment): string | undefined {
    const all = places.flatMap((place) => this.#find(place, environment));
    this.supplied.push(...all.flatMap(({ fields }) => fields));
    return all[0]?.value;
  }

  /** The first of these variables that holds a credential. */
  findKey(variables: string[] = []): string | undefined {
    const held = variables.filter((variable) => {
      const value = this.take([variable], this.context.keyEnvironment);
      if (value) this.values[variable] = value;
      return value;
    });
    return held[0];
  }

  /** A program on the host, with the variables that say where its own settings are. */
  buildCommand(variables: string[], words: string[]): string[] {
    const settings = variables.flatMap((name) => {
      const value = this.take([name]);
      return value ? `${name}=${value}` : [];
    });
    // Named in the command, a file that the sandbox can write is noticed.
    return settings.length > 0 ? ['env', ...settings, ...words] : words;
  }

  /** A cloud at another address is not served, and must not be mistaken for the cloud itself. */
  refuseEndpoint(more: string[] = []): void {
    const place = [...(this.cloud.endpoint ?? []), ...more].find((one) => this.take([one]));
    if (place) throw new RouteObstacle(`${place} gives the cloud another address, which sbx cannot serve`);
  }

  buildSetup(own: AgentSetup = {}): NonNullable<Provider['setup']> {
    const { keyAs, requires, allow, env, files, arguments: words } = this.cloud;
    return {
      requires,
      arguments: words,
      keys: own.keys,
      keyAs: own.keyAs ?? keyAs,
      allow: { ...allow, ...own.allow },
      env: { ...this.#passed, ...env, ...own.env },
      files: { ...files, ...own.files },
    };
  }

  #listVariables(): string[] {
    const { preset, settings, environment } = this.context;
    const table = preset?.routes?.variablesAt;
    const tables = settings.map(({ data }) => table && (data as Record<string, object> | undefined)?.[table]);
    return Object.keys(Object.assign({}, environment, ...tables));
  }

  /** The one that wins comes first. */
  #find(place: string, environment: RouteContext['environment']): Found[] {
    const all = isVariable(place)
      ? findVariable(place, { ...this.context, environment })
      : findFields(this.context.settings, place).reverse();
    for (const found of all) refuseDoubtfulFile(found.setting, found);
    return all.filter(({ value }) => value !== '');
  }
}
