import { table } from '#core/text/table.js';
import { line, median, SBX, type Stage } from './stage.js';

const ROUNDS = 3;
const REQUESTS = 100;
const API = 'api.test';

const NEW_CONNECTION = ['--no-sessionid', '--header', 'Connection: close'];
// curl reads its roots again for each connection. All of the system's would take far longer than the rest.
const FEW_ROOTS = '--cacert "$NODE_EXTRA_CA_CERTS"';
const CASES = [
  { title: 'on a warm connection', flags: [], path: 'keep' },
  { title: 'on a new connection', flags: NEW_CONNECTION, path: 'keep' },
  { title: 'and the server closes each', flags: NEW_CONNECTION, path: 'close' },
];

/** HTTPS requests one after another, with the proxy passing them through and with it adding the key. */
export async function measureKeys({ lab, shell }: Pick<Stage, 'lab' | 'shell'>): Promise<string> {
  await lab.serve(API, (request, response) => {
    if (request.url?.startsWith('/close')) response.setHeader('connection', 'close');
    response.end('hello');
  });
  const curl = ['curl', '-fsS', '--http1.1', '-o', '/dev/null', '-w', '%{time_total} '];
  const script = CASES.map(
    ({ flags, path }) =>
      `${line([...curl, ...flags, `https://${API}/${path}/[1-${REQUESTS}]`])} ${FEW_ROOTS}; echo`,
  ).join('\n');
  const timeCases = async (flags: string[]): Promise<number[]> => {
    const run = line([...SBX, 'run', ...flags, '--', 'sh', '-ec', script]);
    const output = await shell(`TOKEN=a-key-for-the-bench SSL_CERT_FILE=${lab.caFile} ${run}`);
    return output
      .trim()
      .split('\n')
      .map((times) => median(times.trim().split(' ').map(Number)) * 1000);
  };
  const tunnelled: number[][] = [];
  const keyed: number[][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    tunnelled.push(await timeCases(['--allow', API]));
    keyed.push(await timeCases(['--secret', `TOKEN@${API}`]));
  }
  const rows = CASES.map(({ title }, index) => {
    const [plain = 0, withKey = 0] = [tunnelled, keyed].map((rounds) =>
      median(rounds.map((each) => each[index] ?? 0)),
    );
    return [title, plain.toFixed(2), withKey.toFixed(2), (withKey / plain).toFixed(2)];
  });
  return table([['A REQUEST', 'tunnelled ms', 'key added ms', 'over tunnelled'], ...rows]);
}
