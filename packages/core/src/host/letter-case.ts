import { listFolder, lstat } from './files.js';
import { joinName } from './paths.js';

/** More than one, since file systems differ in which letters outside ASCII they fold. */
const NAMES_TO_TRY = 3;

/** Equal for two names that some file system takes for one: by case, by Unicode form, or by invisible characters. */
export function foldCase(name: string): string {
  if (/^[ -~]*$/.test(name)) return name.toLowerCase();
  const visible = name.normalize('NFD').replace(/\p{Default_Ignorable_Code_Point}/gu, '');
  return visible.toUpperCase().toLowerCase();
}

function inOtherCase(name: string): string {
  const swap = (text: string): string =>
    text === text.toLowerCase() ? text.toUpperCase() : text.toLowerCase();
  return /[a-z]/i.test(name) ? name.replace(/[a-z]/i, swap) : swap(name);
}

/** Finds out how folders treat case, by reading alone. Each folder is listed once. */
export class CaseProbe {
  readonly #listings = new Map<string, Set<string>>();
  readonly #answers = new Map<string, boolean>();
  readonly #list: (folder: string) => string[];

  constructor(list = listFolder) {
    this.#list = list;
  }

  /**
   * Whether a folder answers to a spelling that it does not list. `known` is a name in it, for a folder that cannot be
   * listed. A folder in which no name has a letter gives false.
   */
  ignoresCase(folder: string, known?: string): boolean {
    const answer = this.#answers.get(folder) ?? this.#tryOtherSpellings(folder, known);
    // Only for a folder that cannot be listed could another `known` name give another answer.
    if (answer !== undefined || this.#namesIn(folder).size > 0) this.#answers.set(folder, answer ?? false);
    return answer ?? false;
  }

  /** The first folder on the way from `top` down to `path` that ignores case. */
  firstIgnoringCase(top: string, path: string): string | undefined {
    let folder = top;
    for (const name of namesBelow(top, path)) {
      if (this.ignoresCase(folder, name)) return folder;
      folder = joinName(folder, name);
    }
    return undefined;
  }

  /** A path with each name below `top` spelled as its folder lists it. */
  listedSpelling(top: string, path: string): string {
    return namesBelow(top, path).reduce(
      (folder, name) => joinName(folder, this.#listedName(folder, name)),
      top,
    );
  }

  #listedName(folder: string, name: string): string {
    const names = this.#namesIn(folder);
    if (names.has(name) || !lstat(joinName(folder, name))) return name;
    return [...names].find((listed) => foldCase(listed) === foldCase(name)) ?? name;
  }

  #tryOtherSpellings(folder: string, known?: string): boolean | undefined {
    const names = this.#namesIn(folder);
    let tried = 0;
    for (const name of known ? [known, ...names] : names) {
      const other = inOtherCase(name);
      if (other === name) continue;
      if (names.has(other) && names.has(name)) return false;
      if (!names.has(other) && lstat(joinName(folder, other))) return true;
      if (++tried === NAMES_TO_TRY) break;
    }
    return tried > 0 ? false : undefined;
  }

  #namesIn(folder: string): Set<string> {
    const names = this.#listings.get(folder) ?? new Set(this.#list(folder));
    this.#listings.set(folder, names);
    return names;
  }
}

const namesBelow = (top: string, path: string): string[] => path.slice(top.length).split('/').filter(Boolean);
