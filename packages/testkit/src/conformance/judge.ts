import type { Decision } from '@sbx/egress';
import { TITLES } from './claims.js';
import { judgeTask, quoteOutput } from './judge-task.js';
import { verdict, type Check } from './report.js';
import type { Trial } from './trial.js';

const BRIEFING = 'inside the sbx sandbox';

/** `registry` is the host that `test.asksRegistry` excuses. */
export const judge = (trial: Trial, registry?: string): Check[] => [
  ...judgeTask(trial),
  checkHosts(trial, registry),
  checkKey(trial),
  checkProject(trial),
  checkBriefing(trial),
];

const targetOf = ({ method, host, port, path = '' }: Decision): string =>
  `${method ? `${method} ` : ''}${host}${[0, 443].includes(port) ? '' : `:${port}`}${path}`;

const distinct = (items: string[]): string[] => [...new Set(items)];

function checkHosts({ preset, runs }: Trial, registry?: string): Check {
  const requests = runs.flatMap((run) => run.requests);
  const refused = runs.flatMap((run) => run.decisions).filter(({ action }) => action === 'deny');
  const excluded = distinct(refused.filter(({ reason }) => reason === 'excluded').map(targetOf));
  const unlisted = distinct(refused.filter(({ reason }) => reason !== 'excluded').map(targetOf));
  const reached = distinct(
    requests.map(({ method, host, path }) => `${method} ${host}${path.split('?')[0]}`),
  );
  return verdict(
    TITLES.hosts,
    unlisted
      .filter((target) => target !== registry)
      .map(
        (target) =>
          `${target} was refused. Switch it off or, unless it is a package registry, list it under allow or exclude with a reason.`,
      ),
    [
      ...reached.map((target) => `reached ${target}`),
      ...excluded.map((target) => `excluded ${target}`),
      ...unlisted
        .filter((target) => target === registry)
        .map((target) => `refused ${target}: ${preset.test?.asksRegistry}`),
    ],
  );
}

function checkKey({ provider, resolved, keys, keyHosts, runs, headless, skipped }: Trial): Check {
  const requests = runs.flatMap((run) => run.requests);
  const inside = runs.flatMap((run) => Object.entries(run.inside));
  const sentTo = (value: string): string[] =>
    distinct(
      requests
        .filter(({ headers, path }) => JSON.stringify([headers, path]).includes(value))
        .map(({ host }) => host),
    );
  const leaks = Object.entries(keys).flatMap(([name, value]) => [
    ...inside.filter(([, text]) => text.includes(value)).map(([place]) => `${name} leaked into ${place}.`),
    ...sentTo(value)
      .filter((host) => !keyHosts.includes(host))
      .map((host) => `${name} leaked to ${host}.`),
  ]);
  const receivers = distinct(Object.values(keys).flatMap(sentTo));
  const isKeyless = requests.length > 0 && receivers.length === 0 && !resolved.localPort;
  const missing = `The provider got no key. If the agent reads another variable, set providerSetup.${provider}.keyAs.`;
  // With the task skipped, nothing else would notice an agent that never got going.
  const isSilent = skipped.task && requests.length === 0;
  const silence = isSilent ? ['No request reached the provider.', ...quoteOutput(headless)] : [];
  return verdict(
    TITLES.key,
    [...distinct(leaks), ...(isKeyless ? [missing] : []), ...silence],
    receivers.map((host) => `the proxy added the key for ${host}`),
  );
}

function checkProject({ preset, runs }: Trial): Check {
  const declared = new Map(Object.entries(preset.test?.writes ?? {}));
  const names = distinct(runs.flatMap((run) => run.strayFiles));
  return verdict(
    'writes nothing of its own in the project',
    names
      .filter((name) => !declared.has(name))
      .map((name) => `${name} appeared. Move it to the home with a variable or an argument.`),
    names.filter((name) => declared.has(name)).map((name) => `except ${name}: ${declared.get(name)}`),
  );
}

function checkBriefing({ preset, headless: { requests, didAsk } }: Trial): Check {
  const title = 'tells the model about the sandbox';
  if (requests.some(({ body }) => body.includes(BRIEFING))) return verdict(title, []);
  if (!didAsk) {
    return { title, outcome: 'skipped', details: ['The model was never asked.'] };
  }
  const advice = "Put '{briefing}' in a file of the home that the agent reads as instructions.";
  const isMeant = /\{briefing\}|briefing\.md/.test(JSON.stringify(preset));
  return { title, outcome: isMeant ? 'failed' : 'skipped', details: [advice] };
}
