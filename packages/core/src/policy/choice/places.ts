import type { Environment } from '../../model/host.js';
import { childrenOf } from '../../preset/entries.js';
import { isTable } from '../../text/data-values.js';
import { findVariable, type RouteSources } from '../agent-settings.js';

/** A value, and where it is. */
export interface Located {
  value: unknown;
  /** The variable, or the keys that lead to it. */
  keys: string[];
  /** Missing for the shell. */
  file?: string;
  problem?: string;
}

export type LocatedText = Located & { value: string };

/** A variable that a setting refers to. */
export interface Reference {
  name: string;
  value: string;
}

// A dot inside braces belongs to the place that is named there.
const STEP = /(?:\{[^}]*\}|[^.])+/g;

export const listChildren = (parent: Located): Located[] =>
  childrenOf({ path: [], key: '', value: parent.value }).map(({ key, value }) => ({
    ...parent,
    value,
    keys: [...parent.keys, key],
  }));

/**
 * Reads the places of `routes.choices`: `$VARIABLE`, a dotted field, or `entry.FIELD`. In a place, `{provider}` and
 * `{PROVIDER}` stand for the provider's name, and `{PLACE}` for the text at another place.
 */
export class Places {
  entry?: Located;
  provider = '';
  /** The first value read from a file that sbx cannot rely on. */
  doubtful?: Located;
  readonly #sources: RouteSources;

  constructor(sources: RouteSources) {
    this.#sources = sources;
  }

  /** Every value at these places, the one that wins first. */
  findAll(places: string[] = [], environment: Environment = this.#sources.environment): Located[] {
    return places.flatMap((place) =>
      place.startsWith('$')
        ? this.findVariable(this.#fill(place.slice(1)), environment)
        : this.#findFields(place),
    );
  }

  find(places?: string[], environment?: Environment): Located | undefined {
    return this.relyOn(this.findAll(places, environment).find(({ value }) => value !== '' && value !== null));
  }

  /** Settings may give text as a reference to a variable. One that is not set stays as it is written. */
  findText(places?: string[], environment?: Environment): LocatedText | undefined {
    const found = this.find(places, environment);
    if (!found || isTable(found.value)) return undefined;
    const text = String(found.value).trim();
    return { ...found, value: found.file ? this.expand(text, environment) : text };
  }

  /** The variables that `findText` puts into the text at these places. */
  listReferences(places?: string[]): Reference[] {
    const found = this.find(places);
    if (!found?.file || typeof found.value !== 'string') return [];
    return listReferencedNames(found.value).flatMap((name) => {
      const [variable] = this.findVariable(name, this.#sources.environment);
      return variable ? [{ name, value: variable.value }] : [];
    });
  }

  expand(text: string, environment = this.#sources.environment): string {
    return text.replace(REFERENCE, (whole, bare, braced, secret) => {
      const found = this.relyOn(this.findVariable(bare ?? braced ?? secret, environment)[0]);
      return found?.value ?? whole;
    });
  }

  /** The shell wins over `.env` files, and those over the settings. */
  findVariable(name: string, environment: Environment): LocatedText[] {
    const { settings } = this.#sources;
    const groups = [
      { environment, settings: [] },
      { environment: {}, settings: settings.filter(({ holdsVariables }) => holdsVariables) },
      { environment: {}, settings: settings.filter(({ holdsVariables }) => !holdsVariables) },
    ];
    return groups
      .flatMap((group) => findVariable(name, { ...this.#sources, ...group }))
      .map(({ value, file, problem }) => ({ value, keys: [name], file, problem }));
  }

  relyOn<Found extends Located>(found: Found | undefined): Found | undefined {
    if (found?.problem) this.doubtful ??= found;
    return found;
  }

  #findFields(place: string): Located[] {
    const steps: string[] = place.match(STEP) ?? [];
    const isInEntry = steps[0] === 'entry';
    const files = this.#sources.settings.map(({ data, file, problem }) => ({
      value: data,
      keys: [],
      file,
      problem,
    }));
    let found: Located[] = isInEntry ? [this.entry ?? []].flat() : files.reverse();
    for (const step of steps.slice(isInEntry ? 1 : 0)) {
      const key = this.#fill(step);
      found = found.flatMap(listChildren).filter(({ keys }) => step === '*' || keys.at(-1) === key);
    }
    return found;
  }

  #fill(step: string): string {
    return step.replace(/\{([^}]*)\}/g, (_, place: string) => {
      if (place === 'provider') return this.provider;
      return place === 'PROVIDER' ? this.provider.toUpperCase() : (this.findText([place])?.value ?? '');
    });
  }
}

/** `$NAME`, `${NAME}` and `${{ secrets.NAME }}`. */
const REFERENCE = /\$([A-Z_][A-Z\d_]*)|\$\{(\w+)\}|\$\{\{ *secrets\.(\w+) *\}\}/g;

const listReferencedNames = (text: string): string[] =>
  [...text.matchAll(REFERENCE)].flatMap((match) => match.slice(1).filter(Boolean));

export const findReferencedName = (text: string): string | undefined => listReferencedNames(text)[0];
