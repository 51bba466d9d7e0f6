import { matchesGlob } from '#egress/rules/path.js';
import type { Preset } from '../preset/schema.js';

/** sbx's name for what the agent calls `id`, by the first entry of `routes.names` that matches. */
export const translateName = (id: string, { preset }: { preset?: Preset }): string =>
  Object.entries(preset?.routes?.names ?? {}).find(([pattern]) => matchesGlob(pattern, id))?.[1] ?? id;
