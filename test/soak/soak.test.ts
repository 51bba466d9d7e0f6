// The short form runs with the other tests. `npm run soak` sets SBX_SOAK=full.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import {
  assertRan,
  eventually,
  GIT_INIT,
  isRunning,
  openMachine,
  read,
  snapshot,
} from '../support/machine.js';

// `slack` is in MB. In a short run, V8's young generation is still growing to its full size.
const SIZES = {
  short: {
    tunnels: 300,
    sandboxes: 8,
    connections: 5000,
    bytes: 100e6,
    silence: 2,
    faults: 100,
    kills: 10,
    slack: 100,
  },
  full: {
    tunnels: 2000,
    sandboxes: 50,
    connections: 100_000,
    bytes: 5e9,
    silence: 600,
    faults: 5000,
    kills: 200,
    slack: 30,
  },
};
const size = SIZES[process.env.SBX_SOAK ?? 'short'];
const timeout = 15 * 60_000;

const { lab, user } = await openMachine();
const BLOCK = Buffer.from(
  fc.sample(fc.uint8Array({ minLength: 65_521, maxLength: 65_521 }), { seed: 1, numRuns: 1 })[0],
);

/** Each block differs from the last, so that a repeated or dropped one changes the checksum. */
function* blocks(bytes) {
  for (let index = 0; index * BLOCK.length < bytes; index++) {
    yield Buffer.concat([Buffer.from(`${index}`), BLOCK]);
  }
}

const serve = (port, handle) =>
  lab.listen('load.test', port, (socket) =>
    handle(Object.assign(socket, { allowHalfOpen: true }).on('error', () => {})),
  );
await serve(7, (socket) => socket.pipe(socket));
// The kernel runs out of source ports for one destination long before the proxy tires.
for (let port = 7000; port < 7016; port++) await serve(port, (socket) => socket.pipe(socket));
await serve(9, (socket) => socket.once('data', () => socket.resetAndDestroy()));
await serve(10, (socket) => socket.resume());
await serve(19, (socket) => socket.on('data', (bytes) => Readable.from(blocks(Number(bytes))).pipe(socket)));

const FILES = { 'client.cjs': read(import.meta.dirname, 'client.cjs') };
const RULES = ['--allow', 'load.test:*', '--allow', 'gone.test:7'];
const load = (...args) =>
  user(FILES).sbx(['run', ...RULES, '--', 'node', 'client.cjs', ...args.map(String)], { timeout });

function usage(pid) {
  const megabytes = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1000;
  return { megabytes, descriptors: readdirSync(`/proc/${pid}/fd`).length };
}

// It waits while the other tests run.
const silent = load('silent', size.silence);

test(`${size.tunnels} tunnels are open at once`, async () => {
  assert.equal(assertRan(await load('held', size.tunnels)), `${size.tunnels}`);
});

test(`${size.sandboxes} sandboxes run at once, each with its own rules`, async () => {
  const me = user(FILES);
  const script = 'node client.cjs short 1 2>/dev/null || echo -n refused; read -r _';
  const runs = Array.from({ length: size.sandboxes }, (_, index) =>
    me.start(['run', ...(index % 2 ? RULES : []), '--', 'sh', '-c', script]),
  );
  for (const [index, run] of runs.entries()) {
    assert.equal(await eventually(() => run.stdout), index % 2 ? '1' : 'refused');
  }
  assert.equal(JSON.parse(assertRan(await me.sbx(['ps', '--json']))).length, size.sandboxes);
  for (const run of runs) run.child.stdin.end('\n');
  for (const run of runs) assertRan(await run.ended);
});

test(`memory and descriptors stay flat over ${size.connections} connections and ${size.faults} faults`, async (t) => {
  const session = await user(FILES).session(RULES);
  const [rounds, each] = [20, size.connections / 20];
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    assert.equal(await session.ask(`node client.cjs short ${each}`), `${each}`);
    samples.push(usage(session.child.pid));
  }
  const outcomes =
    'gone.test:7 502,load.test:10 given up,load.test:11 502,load.test:9 ECONNRESET,unlisted.test:7 403';
  assert.equal(await session.ask(`node client.cjs faults ${size.faults}`), outcomes);
  await eventually(() => usage(session.child.pid).descriptors <= samples[0].descriptors + 2);
  const [middle, last] = [samples[rounds / 2], usage(session.child.pid)];
  t.diagnostic(JSON.stringify({ first: samples[0], middle, last }));
  assert.ok(last.megabytes < middle.megabytes + size.slack, JSON.stringify(samples));
  assert.equal(await session.ask('node client.cjs short 1'), '1');
  assertRan(await session.end());
});

test(`${size.bytes / 1e6} MB reach a fast reader intact, and as much a slow one`, async () => {
  const hash = createHash('sha1');
  for (const block of blocks(size.bytes)) hash.update(block);
  const expected = hash.digest('hex');
  assert.equal(assertRan(await load('download', size.bytes)), expected);
  assert.equal(assertRan(await load('download', size.bytes, 20)), expected);
});

test(`SIGKILL at ${size.kills} random moments leaves no process, no change and nothing open`, async () => {
  const me = user({ '.env': 'canary', '.vscode/tasks.json': '{}' });
  await me.host(`${GIT_INIT}; echo more >> .env`);
  const before = snapshot(me.project);
  const marker = `${process.pid}.321`;
  for (const delay of fc.sample(fc.integer({ min: 20, max: 300 }), {
    seed: 2,
    numRuns: size.kills,
    unbiased: true,
  })) {
    const run = me.start([
      'run',
      '--',
      'bash',
      '-c',
      `cat .env </dev/null; cat </dev/tcp/load.test/7; touch .git/x; sleep ${marker}`,
    ]);
    await sleep(delay);
    run.child.kill('SIGKILL');
    await eventually(() => run.child.stdout.closed, `the end of the output, after a kill at ${delay} ms`);
    assert.equal((await run.ended).stdout, '');
  }
  await eventually(() => !isRunning(marker));
  assert.deepEqual(snapshot(me.project), before);
  // A folder with no record yet could be a run that is starting, so it is swept only after a minute.
  await me.host('touch -c -d "2 minutes ago" ~/.local/state/sbx/runs/*');
  assertRan(await me.inside('true'));
  assert.deepEqual(readdirSync(join(me.home, '.local/state/sbx/runs')), []);
});

test(`a stream stays open through ${size.silence} s of silence`, async () => {
  assert.equal(assertRan(await silent), 'still open');
});
