import type { DecidedRoute } from '../model/route.js';
import type { UserFile } from './copy-in.js';

/** Marks the settings that would turn the agent away from the provider that the user's options chose. */
export function markOverriddenRoutes(files: UserFile[], routes: DecidedRoute[]): UserFile[] {
  const fields = routes.flatMap((route) =>
    route.outcome === 'overridden' ? route.fields : (route.supplied ?? []),
  );
  return files.map((file) => {
    const omitted = fields.filter((field) => field.file === file.source).map(({ keys }) => keys);
    // With another stamp the copy is made again, and once more when the route comes back.
    return omitted.length > 0
      ? { ...file, omitted, stamp: `${file.stamp}:${JSON.stringify(omitted)}` }
      : file;
  });
}
