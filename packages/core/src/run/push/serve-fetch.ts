import { Readable } from 'node:stream';
import { decodeLines, encodeLines } from './packets.js';
import type { Remote } from './remotes.js';
import type { Staging } from './staging.js';

// Version 2 of git's protocol names what it wants, so the host fetches only that. See gitprotocol-v2(5).

export const advertiseFetch = (objectFormat: string): Buffer =>
  encodeLines(['version 2', 'ls-refs', 'fetch=shallow filter', `object-format=${objectFormat}`]);

export async function answerFetch(
  staging: Staging,
  remote: Remote,
  request: Buffer,
): Promise<Buffer | Readable> {
  const { lines, end } = decodeLines(request);
  if (lines.length === 0) return Buffer.alloc(0);
  if (lines[0] === 'command=ls-refs') return listRefs(staging, remote);
  if (lines[0] !== 'command=fetch') throw new Error("a fetch needs version 2 of git's protocol");
  const wanted = lines.flatMap((line) => /^want ([\da-f]{40}|[\da-f]{64})$/.exec(line)?.[1] ?? []);
  const unshallow = staging.isShallow && lines.some((line) => line.startsWith('deepen'));
  await staging.fetch(remote.fetch, wanted, { unshallow });
  const input = Readable.from([request.subarray(0, end)]);
  const server = staging.start(['upload-pack', '--stateless-rpc', '.'], { input });
  server.stderr.resume();
  return server.stdout;
}

/** A server may list more than the prefixes that were asked for, and the client filters. */
async function listRefs(staging: Staging, remote: Remote): Promise<Buffer> {
  const { tips, symbolic, peeled } = await staging.listRefs(remote.fetch);
  return encodeLines(
    [...tips].map(([ref, id]) => {
      const target = symbolic.has(ref) ? ` symref-target:${symbolic.get(ref)}` : '';
      return `${id} ${ref}${target}${peeled.has(ref) ? ` peeled:${peeled.get(ref)}` : ''}`;
    }),
  );
}
