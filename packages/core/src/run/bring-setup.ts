import { findUserFiles, type UserFile } from '../home/copy-in.js';
import type { HomeNotices } from '../home/notices.js';
import { findConversations, findMemory, syncHistory } from '../home/setup/history.js';
import { describeLeftBehind, listLeftConversations } from '../home/setup/left-behind.js';
import { findRelocation, locateOnHost, matchOnHost } from '../home/setup/places.js';
import { homeRecordOf } from '../home/sync-home.js';
import { lstat, makePrivateFolder, stat } from '../host/files.js';
import { isWithinAny } from '../model/paths.js';
import type { HomeFiles } from '../model/policy.js';
import type { PlannedRun } from '../plan/planned-run.js';
import { fillTemplate } from '../text/template.js';
import type { Keys } from './keys.js';

export interface HomeContent {
  copies: UserFile[];
  files: HomeFiles[];
}

/** Brings in the project's history, and returns the home's content with the rest of the user's set-up added. */
export function bringSetup(
  { plan, request, leftBehind, setupNotices }: PlannedRun,
  content: HomeContent,
  { keys, writable, notices }: { keys: Keys; writable: string[]; notices: HomeNotices },
): HomeContent {
  const { preset, setup, host } = request;
  if (!preset || !setup) return content;
  const relocate = findRelocation(preset, plan.project, host.home)?.relocate ?? ((path: string) => path);
  const hidden = plan.mounts.filter(({ role }) => role === 'secret').map(({ path }) => path);
  const place = (files: UserFile[]): UserFile[] =>
    files
      .filter(({ real }) => !isWithinAny(real, hidden))
      .map((file) => ({ ...file, path: relocate(file.path) }));
  const find = (paths: string[]): UserFile[] => findUserFiles(preset, host, writable, notices, paths);

  const isNewHome = !lstat(homeRecordOf(plan.home.storage));
  const left = [...leftBehind, ...(isNewHome ? listLeftConversations(request) : [])];
  const history = find([
    ...findMemory(request, preset),
    ...(setup.bringsConversations ? findConversations(request, preset) : []),
  ]);
  notices.inProject = {
    project: plan.project,
    messages: [
      ...left.map(describeLeftBehind),
      ...setupNotices,
      ...syncHistory(makePrivateFolder(plan.home.storage), place(history)),
    ],
  };

  const loosePlugins = (preset.setup?.plugins ?? [])
    .flatMap((folder) => matchOnHost(`${folder}/*`, preset, host))
    .filter((path) => stat(locateOnHost(path, preset, host))?.isFile());
  const copies = [...content.copies, ...find(loosePlugins)].map((file) =>
    omitFields(file, setup.replaced[file.path]),
  );
  const placeholders = Object.fromEntries(setup.tokenSlots.map((name) => [name, keys.variables[name]]));
  const files = [fillTemplate(setup.settings, placeholders), ...content.files].map((layer) =>
    Object.fromEntries(Object.entries(layer).map(([path, data]) => [relocate(path), data])),
  );
  return { copies: place(copies), files };
}

function omitFields(file: UserFile, fields: string[][] | undefined): UserFile {
  if (!fields) return file;
  return {
    ...file,
    omitted: [...(file.omitted ?? []), ...fields],
    stamp: `${file.stamp}:${JSON.stringify(fields)}`,
  };
}
