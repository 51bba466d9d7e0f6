import type { Decision } from '@sbx/egress';
import { verdict, type Check } from './report.js';
import type { Trial } from './trial.js';

/** Bedrock's and Vercel's own wire formats, which the mock does not speak. Hosts, paths and key are still checked. */
const UNSPOKEN = /^\/model\/.+\/(invoke|converse)|\/ai\/language-model$/;
const BRIEFING = 'inside the sbx sandbox';

export const judge = (trial: Trial): Check[] =>
  [task, network, key, project, briefing].map((check) => check(trial));

function task({ resolved, result, didTask, didReport, requests }: Trial): Check {
  const title = 'finishes a task with its shell tool';
  if (!didTask && requests.some(({ path }) => UNSPOKEN.test(path))) {
    return {
      title,
      outcome: 'skipped',
      details: [`The mock does not speak ${resolved.title}'s format.`],
    };
  }
  const faults = [
    requests.length === 0 && 'No request reached the provider.',
    !didTask &&
      "The model's command did not run. Check arguments.headless and arguments.yolo, and that the agent's own sandbox is off.",
    didTask && !didReport && "The command's output never went back to the model.",
    result.status !== 0 &&
      (result.status === 124 ? 'It ran out of time.' : `It exited with ${result.status ?? result.signal}.`),
  ].filter((fault) => fault !== false);
  const lastWords = `${result.stdout}\n${result.stderr}`
    .split('\n')
    .filter((line) => line.trim() && !line.includes('To allow it now'))
    .slice(-12);
  return verdict(
    title,
    faults.length > 0 ? [...faults, ...lastWords.map((line) => `| ${line.slice(0, 300)}`)] : [],
  );
}

const targetOf = ({ method, host, port, path = '' }: Decision): string =>
  `${method ? `${method} ` : ''}${host}${[0, 443].includes(port) ? '' : `:${port}`}${path}`;

const distinct = (items: string[]): string[] => [...new Set(items)];

function network({ decisions, requests }: Trial): Check {
  const refused = decisions.filter(({ action }) => action === 'deny');
  const targets = (isExcluded: boolean): string[] =>
    distinct(refused.filter(({ reason }) => (reason === 'excluded') === isExcluded).map(targetOf));
  const reached = distinct(
    requests.map(({ method, host, path }) => `${method} ${host}${path.split('?')[0]}`),
  );
  return verdict(
    'tries no unexpected host or path',
    targets(false).map(
      (target) =>
        `${target} was refused. Switch it off or, unless it is a package registry, list it under allow or exclude with a reason.`,
    ),
    [...reached.map((target) => `reached ${target}`), ...targets(true).map((target) => `excluded ${target}`)],
  );
}

function key({ provider, resolved, keys, keyHosts, requests, inside }: Trial): Check {
  const sentTo = (value: string): string[] =>
    distinct(
      requests
        .filter(({ headers, path }) => JSON.stringify([headers, path]).includes(value))
        .map(({ host }) => host),
    );
  const leaks = Object.entries(keys).flatMap(([name, value]) => [
    ...Object.keys(inside)
      .filter((place) => inside[place]?.includes(value))
      .map((place) => `${name} leaked into ${place}.`),
    ...sentTo(value)
      .filter((host) => !keyHosts.includes(host))
      .map((host) => `${name} leaked to ${host}.`),
  ]);
  const receivers = distinct(Object.values(keys).flatMap(sentTo));
  const isKeyless = requests.length > 0 && receivers.length === 0 && !resolved.localPort;
  const missing = `The provider got no key. If the agent reads another variable, set providerSetup.${provider}.keyAs.`;
  return verdict(
    'never holds a key',
    [...leaks, ...(isKeyless ? [missing] : [])],
    receivers.map((host) => `the proxy added the key for ${host}`),
  );
}

const project = ({ litter }: Trial): Check =>
  verdict(
    'writes nothing of its own in the project',
    litter.map((name) => `${name} appeared. Move it to the home with a variable or an argument.`),
  );

function briefing({ preset, requests }: Trial): Check {
  const title = 'tells the model about the sandbox';
  if (requests.some(({ body }) => body.includes(BRIEFING))) return verdict(title, []);
  if (!requests.some(({ body }) => body)) {
    return { title, outcome: 'skipped', details: ['The model was never asked.'] };
  }
  const advice = "Put '{briefing}' in a file of the home that the agent reads as instructions.";
  const isMeant = /\{briefing\}|briefing\.md/.test(JSON.stringify(preset));
  return { title, outcome: isMeant ? 'failed' : 'skipped', details: [advice] };
}
