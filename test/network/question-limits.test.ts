import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { readAnswer } from '../../packages/core/src/command/question/keys.js';
import { Questions } from '../../packages/core/src/run/questions.js';

function openQuestions(answer) {
  const [asked, allowed] = [[], []];
  const questions = new Questions({
    ask(question) {
      asked.push(question.host);
      return answer();
    },
    allow: async (rule) => void allowed.push(rule),
    save: async () => {},
    notify: assert.fail,
  });
  return { asked, allowed, settle: (host) => questions.settle({ host, port: 443 }) };
}

test('an unanswered question refuses after 20 seconds, and none follows for ten minutes', async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'] });
  const { asked, allowed, settle } = openQuestions(() => new Promise(() => {}));
  const waiting = Promise.all([settle('a.test'), settle('b.test')]);
  await nextTurn();
  t.mock.timers.tick(19_999);
  assert.equal(await Promise.race([waiting, nextTurn('waiting')]), 'waiting');
  t.mock.timers.tick(1);
  await waiting;
  t.mock.timers.tick(599_999);
  await settle('c.test');
  t.mock.timers.tick(1);
  void settle('d.test');
  await nextTurn();
  assert.deepEqual({ asked, allowed }, { asked: ['a.test', 'd.test'], allowed: [] });
});

test('a burst is one question at a time, at most eight waiting and ten a minute', async () => {
  let open = 0;
  const { allowed, settle } = openQuestions(async () => {
    assert.equal(++open, 1);
    await nextTurn();
    open--;
    return 'run';
  });
  const burst = (name) =>
    Promise.all(Array.from({ length: 100 }, (_, index) => settle(`${name}${index >> 1}.test`)));
  await burst('a');
  assert.equal(new Set(allowed).size, 8);
  await burst('b');
  assert.equal(allowed.length, 10);
});

test('only Ctrl-Y or Ctrl-T by itself is a yes, in any keyboard protocol', () => {
  for (const [input, answer] of [
    ['\x19', 'run'],
    ['\x1b[121;5u', 'run'],
    ['\x1b[121;133u', 'run'],
    ['\x1b[27;5;121~', 'run'],
    ['\x14', 'repository'],
    ['\x1b[116;5:1u', 'repository'],
    ['y', 'refuse'],
    ['a\x19', 'refuse'],
    ['\x19\n', 'refuse'],
    ['\x1b]l\x19\x1b\\', 'refuse'],
    ['\x1b[121;5:3u', undefined],
    ['\x1b[57442;5u', undefined],
    ['\x1b[121;5R', undefined],
    ['\x1b[?1;2c', undefined],
    ['\x1b[I', undefined],
  ]) {
    assert.equal(readAnswer(input), answer, JSON.stringify(input));
  }
});
