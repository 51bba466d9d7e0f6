// Runs inside a sandbox: node client.cjs <load> <amount>. Every connection is a tunnel through the proxy.
const { createHash } = require('node:crypto');
const { connect } = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');

const tunnel = (target) =>
  new Promise((resolve, reject) => {
    const socket = connect({
      port: new URL(process.env.HTTP_PROXY).port,
      host: '127.0.0.1',
      allowHalfOpen: true,
    });
    socket.on('error', reject).write(`CONNECT ${target} HTTP/1.1\r\n\r\n`);
    socket.once('data', (head) => {
      const status = `${head}`.slice(9, 12);
      if (status === '200') return resolve(socket.pause());
      socket.destroy();
      reject(new Error(status));
    });
  });

const exchange = async (socket, text) => Buffer.concat(await socket.end(text).toArray()).toString();

async function inParallel(count, width, work) {
  let [next, good] = [0, 0];
  const worker = async () => {
    while (next < count) if (await work(next++)) good++;
  };
  await Promise.all(Array.from({ length: width }, worker));
  return good;
}

const LOADS = {
  async held(count) {
    const sockets = [];
    await inParallel(count, 100, async () => sockets.push(await tunnel('load.test:7')));
    return inParallel(
      count,
      count,
      async (index) => (await exchange(sockets[index], `${index}`)) === `${index}`,
    );
  },
  short: (count) =>
    inParallel(
      count,
      16,
      async (index) =>
        (await exchange(await tunnel(`load.test:${7000 + (index % 16)}`), `${index}`)) === `${index}`,
    ),
  async download(bytes, pauseEvery = Infinity) {
    const socket = (await tunnel('load.test:19')).end(`${bytes}`);
    const hash = createHash('sha1');
    let chunks = 0;
    for await (const chunk of socket) {
      hash.update(chunk);
      if (++chunks % pauseEvery === 0) await sleep(5);
    }
    return hash.digest('hex');
  },
  async silent(seconds) {
    const socket = await tunnel('load.test:7');
    await sleep(seconds * 1000);
    return exchange(socket, 'still open');
  },
  async faults(count) {
    const outcomes = new Set();
    const targets = ['load.test:9', 'load.test:10', 'load.test:11', 'gone.test:7', 'unlisted.test:7'];
    await inParallel(count, 16, async (index) => {
      const target = targets[index % targets.length];
      const giveUp = async (socket) => {
        socket.write('hello');
        await sleep(50);
        socket.resetAndDestroy();
        return 'given up';
      };
      const attempt = (socket) => (target.endsWith(':10') ? giveUp(socket) : exchange(socket, 'hello'));
      outcomes.add(
        `${target} ${await tunnel(target)
          .then(attempt)
          .catch((error) => error.code ?? error.message)}`,
      );
    });
    return [...outcomes].sort().join();
  },
};

const [load, ...amounts] = process.argv.slice(2);
LOADS[load](...amounts.map(Number)).then((result) => process.stdout.write(`${result}`, () => process.exit()));
