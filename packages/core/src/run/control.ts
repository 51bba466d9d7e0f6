import { compilePolicy, parseTarget } from '@sbx/egress';
import { nearestAbove } from '../model/arrange-mounts.js';
import type { ExecRequest } from '../model/exec.js';
import { isWithin } from '../model/paths.js';
import { attempt } from '../text/errors.js';
import type { Grants, RunningParts } from './live-grants.js';
import type { LiveRules, RuleRequest } from './live-rules.js';
import type { Offer, Refusals } from './refusals.js';

const MAX_OFFERS = 9;

/** An empty `command` means the sandbox's shell. `cwd` is the client's folder on the host. */
export type ControlRequest =
  RuleRequest | ({ ask: 'grant' } & Grants) | ({ ask: 'exec' } & ExecRequest) | { ask: 'offers' };

interface Controlled extends RunningParts {
  rules: LiveRules;
  refusals: Refusals;
  shell: string;
}

/** Returns the function that answers a run's control socket. */
export function answerControl(run: Controlled): (request: ControlRequest) => Promise<unknown> {
  // Each grant is planned on the result of the one before.
  let granting: Promise<unknown> = Promise.resolve();
  return async (request) => {
    const { rules, sandbox, planned } = run;
    if (request.ask === 'state' || request.ask === 'change') return rules.answer(request);
    rules.refuseWhileStarting();
    switch (request.ask) {
      case 'offers':
        return listOffers(run);
      case 'exec': {
        const command = request.command.length > 0 ? request.command : [run.shell];
        const { openExecSession } = await import('./exec-sessions.js');
        const cwd = findFolderInside(request.cwd, run);
        return openExecSession({ ...request, command, cwd }, sandbox, planned.plan.runFolder);
      }
      case 'grant': {
        const { applyGrants } = await import('./live-grants.js');
        const apply = (): Promise<string[]> => applyGrants(request, rules, run);
        granting = granting.then(apply, apply);
        return granting;
      }
      default:
        throw new Error('this sandbox does not know that request. Start it again with this sbx.');
    }
  };
}

/** The client's folder if the sandbox has it, else the one that the first command started in. */
function findFolderInside(folder: string, { planned: { plan }, record, rules }: Controlled): string {
  if (isWithin(folder, record.project)) return plan.project + folder.slice(record.project.length);
  const mounts = new Map(rules.state.mounts.map((mount) => [mount.path, mount]));
  const mount = mounts.get(folder) ?? nearestAbove(folder, mounts);
  return mount?.role === 'grant' ? folder : plan.cwd;
}

/** The latest first, without those that have been allowed since. */
function listOffers({ refusals, rules }: Controlled): Offer[] {
  const { network, hostPorts } = rules.state;
  const { decide } = compilePolicy(network);
  const isOpen = ({ setting, value }: Offer): boolean => {
    if (setting === 'hostPort') return hostPorts.some(({ port }) => String(port) === value);
    if (network.allow.some((entry) => entry.rule === value && (setting === 'allow' || entry.private))) {
      return true;
    }
    return setting === 'allow' && attempt(() => decide(parseTarget(value)))?.reason === 'allowed';
  };
  return refusals.offers.filter((offer) => !isOpen(offer)).slice(0, MAX_OFFERS);
}
