import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { lstat } from '../host/files.js';
import type { Host } from '../model/host.js';
import { runFolderOf } from '../state/places.js';
import { saveRunRecord, type RunRecord } from '../state/run-records.js';
import { errnoOf, messageOf } from '../text/errors.js';

const BEAT_MS = 1000;

/**
 * Serves the run's control socket and touches its record each second, which dates a kill. If the state folder
 * is deleted, both are made again.
 */
export function keepRunReachable(
  record: RunRecord,
  host: Host,
  serve: () => () => void,
  notify: (message: string) => void,
): { stop: () => void; wasStateDeleted: () => boolean } {
  const folder = runFolderOf(record.id, host);
  let stopServing = serve();
  let wasDeleted = false;
  const registerAgain = (): void => {
    wasDeleted = true;
    const lost =
      `this run's files in ${host.folders.state} were deleted. Its certificates and git settings are gone, ` +
      'and perhaps its private home and log, so HTTPS and writes to the home may fail until you start again.';
    try {
      saveRunRecord(record, host);
      const stopOld = stopServing;
      stopServing = serve();
      stopOld();
      notify(`${lost}\n${host.sbx} ps and ${host.sbx} allow find the run again.`);
    } catch (error) {
      clearInterval(timer);
      notify(`${lost}\n${host.sbx} ps and ${host.sbx} allow cannot find the run (${messageOf(error)}).`);
    }
  };
  const beat = (): void => {
    try {
      utimesSync(join(folder, 'run.json'), new Date(), new Date());
    } catch (error) {
      if (errnoOf(error) === 'ENOENT') registerAgain();
    }
  };
  const timer = setInterval(beat, BEAT_MS).unref();
  return {
    stop() {
      clearInterval(timer);
      stopServing();
    },
    wasStateDeleted: () => wasDeleted || !lstat(folder),
  };
}
