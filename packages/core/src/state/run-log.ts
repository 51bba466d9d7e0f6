import { appendFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makePrivateFolder } from '../host/files.js';

/** Adds a decision that the proxy did not make, in the form of the proxy's, so that every reader can show it. */
export function appendLogLine(file: string, fields: object): void {
  const line = { level: 30, v: 1, time: new Date().toISOString(), protocol: 'tcp', rule: null, ...fields };
  makePrivateFolder(dirname(file));
  appendFileSync(file, `${JSON.stringify(line)}\n`, { mode: 0o600 });
}
