import { inlineFile } from '../../host/inline.js';
import { findSystemProgram } from '../../host/programs.js';

// A socket maker runs in the sandbox's network namespace, opens the sockets that it is asked for, and passes them
// out over Node's IPC channel. There are two, which take the same requests.
const IN_NODE = inlineFile('./socket-maker.cjs', import.meta.url);
const IN_PERL = inlineFile('./socket-maker.pl', import.meta.url);

const SENDMSG: Record<string, string> = { x64: '46', arm64: '211' };
// The Perl program writes Node's private IPC format. Add a major version only when .ci/run tests it.
const TESTED_NODE_MAJORS = [20, 24];

export const nodeSocketMaker = (node = process.execPath): string[] => [node, '-e', IN_NODE];

/** The system's Perl where it is safe: it is ready in 3 ms, and a second Node would be a third of a start. */
export function quickestSocketMaker(nodeVersion = process.versions.node): string[] {
  const perl = findSystemProgram('perl');
  const sendmsg = SENDMSG[process.arch];
  const isTested = TESTED_NODE_MAJORS.includes(Number.parseInt(nodeVersion, 10));
  return perl && sendmsg && isTested ? [perl, '-e', IN_PERL, sendmsg] : nodeSocketMaker();
}
