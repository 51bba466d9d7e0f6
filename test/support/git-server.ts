import { spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';

/** A handler that serves the repositories under `root` with git's own HTTP back end, to those who have the password. */
export const gitOverHttp = (root: string, password: string) => async (request, response) => {
  const body = await buffer(request);
  const given = Buffer.from(request.headers.authorization?.split(' ')[1] ?? '', 'base64').toString();
  if (given !== `me:${password}`) {
    return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  }
  const { pathname, search } = new URL(request.url, 'https://git.test');
  const backend = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      PATH: '/usr/bin:/bin',
      GIT_CONFIG_PARAMETERS: "'safe.directory=*'",
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol'],
      REMOTE_USER: 'me',
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    },
  });
  backend.stdin.on('error', () => {}).end(body);
  const output = await buffer(backend.stdout);
  const end = output.indexOf('\r\n\r\n');
  const lines = output.toString('latin1', 0, end).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
};

/** Starts sshd for a name in the lab. `key` is both the server's key and the one that it accepts. */
export async function serveSsh(lab, host: string, key: string) {
  const address = lab.resolve(host);
  const settings = [
    `ListenAddress=${address}`,
    `AuthorizedKeysFile=${key}.pub`,
    'StrictModes=no',
    'PidFile=none',
    'AcceptEnv=GIT_PROTOCOL',
  ];
  lab.spawn(['/usr/sbin/sshd', '-D', '-f', '/dev/null', '-h', key, ...settings.map((each) => `-o${each}`)]);
  await lab.waitForPort(address, 22);
}
