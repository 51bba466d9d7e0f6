import { join } from 'node:path';
import { isProgram, searchPath } from '../host/programs.js';
import type { Environment } from '../model/host.js';
import type { Preset } from '../preset/schema.js';
import { printable } from '../text/printable.js';

/** Warnings for the programs that the agent would download outside. Without `environment`, all count as missing. */
export function describeMissingPrograms(preset: Preset | undefined, environment?: Environment): string[] {
  const folders = environment ? searchPath(environment) : [];
  const advice = environment
    ? 'is not on PATH. Install it'
    : 'is not in the default image. Name one that has it with --image';
  return Object.entries(preset?.programs ?? {})
    .filter(([name]) => !folders.some((folder) => isProgram(join(folder, name))))
    .map(([name, use]) =>
      printable(
        `${preset?.title} needs ${name} (${use}), which it cannot download inside and which ${advice}.`,
      ),
    );
}
