import { spawn } from 'node:child_process';
import { findBubblewrap } from '../../host/bubblewrap.js';
import { inlineFile } from '../../host/inline.js';
import { SYSTEM_PATH } from '../../host/programs.js';
import type { Host } from '../../model/host.js';
import { SbxError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';

const HOLD_OVERLAY = inlineFile('./hold-overlay.sh', import.meta.url);

interface Mounted {
  /** The script's first output. Missing if the mount or the script failed. */
  answer?: string;
  complaint: string;
  end: () => void;
}

/**
 * Runs a fixed script of sbx's own with an overlay mounted over the project. Nothing in the project is run.
 * The script must end by itself or with its standard input. --die-with-parent could leave a child waiting for ever.
 */
export function runOverOverlay(
  project: string,
  host: Host,
  overlay: string[],
  script: string[],
): Promise<Mounted> {
  const options = ['--unshare-user', '--unshare-net', '--ro-bind', '/', '/'];
  const child = spawn(
    findBubblewrap(host, [project]).path,
    [...options, '--overlay-src', project, ...overlay, project, '--', '/bin/sh', '-c', ...script],
    { env: { PATH: SYSTEM_PATH.join(':') }, cwd: '/', detached: true },
  );
  const end = (): void => void child.stdin.on('error', () => {}).end();
  let complaint = '';
  child.stderr.on('data', (text) => (complaint += text));
  return new Promise((resolve) => {
    child.stdout.once('data', (text) => resolve({ answer: String(text).trim(), complaint, end }));
    child.on('error', (error) => resolve({ complaint: error.message, end }));
    child.on('close', () => resolve({ complaint, end }));
  });
}

/** Calls `look` with a read-only path to the project as the sandbox saw it. */
export async function withOverlayView<T>(
  project: string,
  upper: string,
  host: Host,
  look: (view: string) => T,
): Promise<T> {
  const overlay = ['--overlay-src', upper, '--ro-overlay'];
  const { answer, complaint, end } = await runOverOverlay(project, host, overlay, [HOLD_OVERLAY]);
  try {
    if (answer) return look(`/proc/${answer}/root${project}`);
  } finally {
    end();
  }
  throw new SbxError(
    'setup-failed',
    `cannot read the pending changes (${printable(complaint.trim())}). They are kept. ` +
      'Try again with the bubblewrap that made them, 0.11 or later.',
  );
}
