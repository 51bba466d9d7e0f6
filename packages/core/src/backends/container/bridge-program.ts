// Runs in the container and holds it open, until the host closes its standard input. It is bundled by itself.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import net, { type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { MEETING_PLACE, type Question, type ContainerFacts } from './bridge.js';
import { multiplex, type Multiplexer } from './multiplex.js';

// Agents tidy up with `pkill node`, and Node opens its debugger on SIGUSR1.
process.title = 'sbx-bridge';
for (const name of ['SIGUSR1', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => {});

function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

function join(socket: Socket, stream: Duplex): void {
  const follow = (from: Duplex, to: Duplex, abort: () => void): void => {
    from.pipe(to);
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : abort()));
  };
  follow(socket, stream, () => stream.destroy());
  follow(stream, socket, () => (socket.writableEnded ? socket.destroy() : socket.resetAndDestroy()));
}

const dial = (host: string, port: number): Promise<Socket> =>
  new Promise((resolve, reject) => {
    const socket = net.connect({ host, port, allowHalfOpen: true, noDelay: true }, () => resolve(socket));
    socket.on('error', reject);
  });

function listen(host: string, port: number, through: Multiplexer): Promise<void> {
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    socket.on('error', () => {});
    through.open({ accepted: port }).then(
      ({ stream }) => (socket.destroyed ? stream.destroy() : join(socket, stream)),
      () => socket.destroy(),
    );
  });
  return new Promise((resolve, reject) => server.on('error', reject).listen({ host, port }, resolve));
}

/** Opens a second line to the host, which the engine does not relay. */
function dialHost(path: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const socket = net.connect(path, resolve).on('error', reject);
    const direct: Multiplexer = multiplex({
      input: socket,
      output: socket,
      firstId: 2,
      answer: (question, stream) => answer(question, stream, direct),
      onEnd: () => socket.destroy(),
    });
  });
}

function survey(paths: string[], program?: string): ContainerFacts {
  const inodeOf = (path: string): string =>
    fs.realpathSync(path) === path ? String(fs.statSync(path, { bigint: true }).ino) : '';
  return {
    inodes: paths.map((path) => orElse('', () => inodeOf(path))),
    realPaths: paths.map((path) => orElse('', () => fs.realpathSync(path))),
    mountTable: fs.readFileSync('/proc/self/mountinfo', 'utf8'),
    hasProgram: (process.env.PATH ?? '').split(':').some((folder) => fs.existsSync(`${folder}/${program}`)),
    arch: process.arch,
    libc: fs.existsSync('/etc/alpine-release') ? 'musl' : 'glibc',
  };
}

let resume = -1;
function prepare(variables: string, hasTerminal: boolean, place = MEETING_PLACE): void {
  fs.mkdirSync(place, 0o700);
  fs.writeFileSync(`${place}/variables`, variables);
  if (!hasTerminal) return;
  execFileSync('mkfifo', [`${MEETING_PLACE}/stopped`, `${MEETING_PLACE}/resume`]);
  resume = fs.openSync(`${MEETING_PLACE}/resume`, 'r+');
  const stopped = new net.Socket({ fd: fs.openSync(`${MEETING_PLACE}/stopped`, 'r+'), writable: false });
  stopped.on('data', () => void line.open({ stopped: true }).catch(() => {}));
}

/** A signal that comes before the command has started waits for it. */
function signal(name: NodeJS.Signals, place = MEETING_PLACE): void {
  const pid = orElse(0, () => Number(fs.readFileSync(`${place}/pid`, 'utf8')));
  if (!pid) setTimeout(signal, 20, name, place);
  else if (!orElse(false, () => process.kill(-pid, name))) orElse(false, () => process.kill(pid, name));
}

async function answer(question: Question, stream: Duplex, askedOn: Multiplexer): Promise<unknown> {
  switch (question.ask) {
    case 'survey':
      return survey(question.paths, question.program);
    case 'dial':
      return dialHost(question.socket);
    case 'prepare':
      return prepare(question.variables, question.hasTerminal, question.place);
    case 'listen':
      return listen(question.address, question.port, askedOn);
    case 'connect':
      return join(await dial('127.0.0.1', question.port).catch(() => dial('::1', question.port)), stream);
    case 'listeners':
      return ['tcp', 'tcp6']
        .flatMap((name) => orElse('', () => fs.readFileSync(`/proc/net/${name}`, 'latin1')).split('\n'))
        .filter((row) => row.includes(' 0A '))
        .join('\n');
    case 'memoryEvents':
      return ['memory.events', 'memory/memory.oom_control']
        .map((name) => orElse('', () => fs.readFileSync(`/sys/fs/cgroup/${name}`, 'utf8')))
        .join('');
    case 'signal':
      return signal(question.name, question.place);
    case 'resume':
      return fs.writeSync(resume, '\n');
  }
}

const line: Multiplexer = multiplex({
  input: process.stdin,
  // process.stdout would block on a pipe, and with it every stream.
  output: new net.Socket({ fd: 1, readable: false }),
  firstId: 2,
  answer: (question, stream) => answer(question, stream, line),
  onEnd: () => process.exit(),
});
