import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from '@sbx/testkit';
import { table } from '#core/text/table.js';
import { HOST, line, median, type Stage } from './stage.js';

const ROUNDS = 3;
const BYTES = 2 ** 30;
const CONNECTIONS = 3000;
const REQUESTS = 500;
const CHUNK = Buffer.alloc(2 ** 20);
const ORIGIN = `http://${HOST}:8000`;

/** Just enough HTTP for curl, so that the server is not what is measured. */
export async function serveDownloads(lab: Lab, bytes: number): Promise<void> {
  const head = (length: number): string =>
    `HTTP/1.1 200 OK\r\nContent-Length: ${length}\r\nConnection: close\r\n\r\n`;
  await lab.listen(HOST, 8000, (socket) => {
    let left = bytes;
    const sendChunk = (): void => {
      left -= CHUNK.length;
      if (left >= 0 && !socket.destroyed) socket.write(CHUNK, sendChunk);
    };
    socket
      .on('error', () => {})
      .on('end', () => socket.end())
      .once('data', (request) =>
        request.includes('GET /large') ? socket.write(head(bytes), sendChunk) : socket.end(head(0)),
      );
  });
}

// -p makes each request a CONNECT tunnel, as HTTPS would be, without the cost of TLS in client and server.
const CURL = 'curl -fsS -p -o /dev/null';
export const DOWNLOAD = `${CURL} -w '%{speed_download}\\n' ${ORIGIN}/large`;

const seconds = (command: string): string =>
  `from=$EPOCHREALTIME; ${command} >/dev/null; echo $from $EPOCHREALTIME`;

export async function measureTraffic(stage: Stage): Promise<string> {
  const { lab, contenders, shell } = stage;
  await serveDownloads(lab, BYTES);
  // curl sends, and Node receives, too slowly to load a proxy.
  lab.spawn(['python3', join(import.meta.dirname, 'upload-server.py'), HOST, '8001'], { stdio: 'ignore' });
  await lab.waitForPort(lab.resolve(HOST), 8001);
  copyFileSync(join(import.meta.dirname, 'upload.py'), join(lab.project, 'upload.py'));
  await shell(
    `printf '%s\\n' ${line([
      DOWNLOAD,
      `python3 upload.py ${HOST} 8001 ${BYTES / 2 ** 20}`,
      seconds(
        `${CURL} --no-progress-meter -Z --parallel-immediate --parallel-max 16 '${ORIGIN}/[1-${CONNECTIONS}]'`,
      ),
      `${CURL} -w '%{time_starttransfer} ' '${ORIGIN}/[1-${REQUESTS}]'`,
    ])} > traffic.sh`,
  );

  const samples = new Map(Object.keys(contenders).map((name) => [name, [] as number[][]]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, words] of Object.entries(contenders)) {
      const output = await shell(line([...words, 'bash', '-e', 'traffic.sh']));
      const [[down = 0] = [], [up = 0] = [], [from = 0, to = 0] = [], waits = []] = output
        .trim()
        .split('\n')
        .map((text) => text.split(' ').map(Number));
      samples.get(name)?.push([down / 1e6, up / 1e6, CONNECTIONS / (to - from), median(waits) * 1000]);
    }
  }
  const rows = [...samples].map(([name, all]) => [
    name,
    ...[0, 0, 0, 2].map((digits, column) => median(all.map((each) => each[column] ?? 0)).toFixed(digits)),
  ]);
  const [sbx = [], srt = []] = ['sbx', 'srt'].map((name) => rows.find(([title]) => title === name)?.slice(1));
  // For the wait, less is better.
  const advantage = sbx.map((value, column) =>
    ((Number(value) / Number(srt[column])) ** (column === 3 ? -1 : 1)).toFixed(1),
  );
  return table([
    ['TUNNEL', 'down MB/s', 'up MB/s', 'connections/s', 'first byte ms'],
    ...rows,
    ['sbx, times better than srt', ...advantage],
  ]);
}
