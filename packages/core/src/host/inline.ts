import { readFileSync } from 'node:fs';

// The build replaces each call of these functions with its result (scripts/build/inline.ts). For that, write the
// path as a literal and the base as `import.meta.url`.

/** The text of a file beside the source, such as a program in another language. */
export const inlineFile = (path: string, base: string): string => readFileSync(new URL(path, base), 'utf8');

/** A TypeScript entry and all that it imports, as one CommonJS program. */
export function inlineBundle(path: string, base: string): string {
  throw new Error(`${new URL(path, base).pathname} is bundled by the build. Run the built sbx to use it.`);
}
