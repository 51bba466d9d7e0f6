import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';
import type { Renewal } from '../src/index.js';
import { KEY, PLACEHOLDER, startIntercepted } from './lab/intercepted.js';

const NEXT = 'sk-fake-renewed-9876543210zyxwvuts';

/** The server accepts only NEXT, and quotes both keys and the body that it got. */
function startRenewing(t: TestContext, renewal: Renewal, heldBodyBytes = 1000) {
  return startIntercepted(
    t,
    (request, response) => {
      const chunks: Buffer[] = [];
      request.on('data', (chunk) => chunks.push(chunk));
      request.on('end', () => {
        response.statusCode = request.headers.authorization === `Bearer ${NEXT}` ? 200 : 401;
        response.end(`${response.statusCode} ${KEY} ${Buffer.concat(chunks)}`);
      });
    },
    (host) => ({
      secrets: [{ host, value: KEY, placeholder: PLACEHOLDER, renewal }],
      limits: { heldBodyBytes },
    }),
  );
}

function renewTo(next: string): Renewal & { rejections: string[] } {
  const rejections: string[] = [];
  return {
    rejections,
    current: async () => (rejections.length > 0 ? next : KEY),
    rejected: async (value) => {
      rejections.push(value);
    },
  };
}

const STARS = '*'.repeat(KEY.length);

test('a 401 renews the secret, the request is sent again whole, and the old value stays masked', async (t) => {
  const renewal = renewTo(NEXT);
  const lab = await startRenewing(t, renewal);
  assert.equal((await lab.get('/', '-d', 'one')).stdout, `200 ${STARS} one`);
  assert.equal((await lab.get('/')).stdout, `200 ${STARS} `);
  assert.deepEqual(renewal.rejections, [KEY]);
  assert.equal(lab.seen.length, 3);
});

test('the client gets the 401 when the value is unchanged, or is rejected again', async (t) => {
  for (const [next, requests] of [
    [KEY, 1],
    ['sk-fake-also-wrong', 2],
  ] as const) {
    const lab = await startRenewing(t, renewTo(next));
    assert.equal((await lab.get('/', '-d', 'one')).stdout, `401 ${STARS} one`);
    assert.equal(lab.seen.length, requests);
  }
});

test('a body too large to keep is sent once, and the next request has the new value', async (t) => {
  const lab = await startRenewing(t, renewTo(NEXT), 4);
  assert.equal((await lab.get('/', '-d', 'too large')).stdout, `401 ${STARS} too large`);
  assert.equal((await lab.get('/', '-d', 'too large')).stdout, `200 ${STARS} too large`);
});

test('a secret that cannot be read fails the request with the reason', async (t) => {
  const lab = await startRenewing(t, {
    ...renewTo(NEXT),
    current: () => Promise.reject(new Error('signed out')),
  });
  assert.match((await lab.get('/', '-d', 'one')).stdout, /signed out/);
  assert.equal(lab.seen.length, 0);
});
