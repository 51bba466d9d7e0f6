import { printable } from '#core/internal/text.js';

export const escapeForJson = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** JSON for text that a sandbox chose. `JSON.stringify` escapes only some of the characters that a terminal acts on. */
export const printableJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(/[^\n -~]/gu, (character) =>
    printable(character) === character ? character : escapeForJson(character),
  );
