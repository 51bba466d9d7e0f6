import { isWithin } from '../model/paths.js';
import type { Preset } from './schema.js';

/** Where this host keeps what the agent looks for at a system path of Linux. */
export function pathOnHost({ macosPaths = {} }: Pick<Preset, 'macosPaths'>, path: string): string {
  const match =
    process.platform === 'darwin' && Object.entries(macosPaths).find(([top]) => isWithin(path, top));
  return match ? match[1] + path.slice(match[0].length) : path;
}

/** A preset's routes, with its settings files where this host keeps them. */
export function routesOnHost(preset: Preset | undefined): NonNullable<Preset['routes']> {
  if (!preset?.macosPaths || !preset.routes?.files) return preset?.routes ?? {};
  const files = preset.routes.files.map((places) => [places].flat().map((path) => pathOnHost(preset, path)));
  return { ...preset.routes, files };
}
