import { join } from 'node:path';
import type { Agent } from '../agent/locate.js';
import { homeStorage } from '../home/storage.js';
import { CaseProbe } from '../host/letter-case.js';
import { isWithin } from '../host/paths.js';
import type { Policy, Variable } from '../policy/policy.js';
import { variablesOf } from '../policy/provider-access.js';
import { presetsBeside } from '../preset/catalog.js';
import { fill } from '../preset/template.js';
import { protectProject, type ProjectProtection } from '../project/protect.js';
import { logFileOf, newRunId, runFolderOf } from '../run/places.js';
import { quoted } from '../text/printable.js';
import { agentArguments } from './agent-arguments.js';
import { arrange, pinnedFolders } from './arrange.js';
import { briefing } from './briefing.js';
import { grantedMounts, ownFolderMasks } from './grants.js';
import { findBypasses, folderIgnoringCase, respellMounts } from './letter-case.js';
import { INSIDE, type Mount, type Plan } from './plan.js';
import { programsFor } from './programs.js';
import type { Request } from './request.js';
import { privateMounts } from './system.js';

// Not 3128 or 8080, which a project's own servers may want.
const FIRST_PROXY_PORT = 31_280;

/** A plan, with what running it needs beyond plain data. */
export interface Prepared {
  plan: Plan;
  request: Request;
  protection: ProjectProtection;
  agent?: Agent;
}

/**
 * Applies a request's policy to this machine. It reads the host and changes nothing.
 * `inPlace` is for a plan that sbx does not run, and so can make no copy for.
 */
export async function buildPlan(
  request: Request,
  localModel?: string,
  { inPlace = false } = {},
): Promise<Prepared> {
  const { host, project, preset } = request;
  const id = newRunId();
  const runFolder = runFolderOf(id, host);
  const granted = grantedMounts(request);
  const writable = [project, ...granted.filter(({ kind }) => kind === 'writable').map(({ path }) => path)];
  const programs = await programsFor(request, writable);
  const { agent, shell } = programs;
  const protection = await protectProject(
    project,
    request.policy,
    host,
    await presetsBeside(preset, host, writable),
  );

  const storage = homeStorage(request, runFolder);
  const shown: Mount[] = [
    ...privateMounts(runFolder),
    {
      kind: 'writable',
      role: 'home',
      path: host.home,
      from: storage,
      source: '--home',
      reason: `private (${request.policy.home})`,
    },
    ...programs.mounts,
    { kind: 'writable', role: 'project', path: project, source: 'sbx', reason: 'the project' },
    ...granted.map((mount): Mount => (mount.path === project ? { ...mount, role: 'project' } : mount)),
    ...protection.mounts,
  ];
  const probe = new CaseProbe();
  const mounts = arrange(respellMounts([...shown, ...ownFolderMasks(shown, host)], project, probe));
  const canCopy = !inPlace && !request.isChore;
  const bypasses = canCopy ? findBypasses(mounts, probe) : [];
  const ignoresCase = canCopy ? folderIgnoringCase(project, mounts, bypasses, probe) : undefined;
  const policy = ignoresCase ? { ...request.policy, review: true } : request.policy;

  const cwd = isWithin(host.cwd, project) ? host.cwd : project;
  const proxyPort = freeProxyPort(policy);
  const told = briefing(policy, mounts, project, host.sbx);
  const values = {
    home: host.home,
    project,
    cwd,
    inside: INSIDE,
    proxy: `http://127.0.0.1:${proxyPort}`,
    proxyPort: String(proxyPort),
    briefing: told,
    model: localModel,
  };
  const own = { HOME: host.home, USER: host.user.name, LOGNAME: host.user.name, SHELL: shell, SBX_RUN: id };
  const variables = [...variablesOf(own, 'sbx', 'who and where'), ...programs.variables];
  const filled = (variable: Variable): Variable => (variable.given ? variable : fill(variable, values));
  const command = request.command
    ? [...(request.command.length > 0 ? request.command : [shell]), ...request.args]
    : [
        ...(agent?.command ?? [preset?.command ?? shell]),
        ...(preset ? agentArguments(preset, policy, request.args, values) : []),
      ];

  let plan: Plan = {
    id,
    agent: preset && {
      name: preset.name,
      title: preset.title,
      version: agent?.version,
      testedWith: preset.testedWith,
    },
    command,
    project,
    cwd,
    policy: { ...policy, trustVariables: policy.trustVariables.map(filled) },
    mounts,
    pinned: pinnedFolders(mounts),
    repositories: protection.repositories,
    variables: [
      ...new Map([...variables, ...policy.variables.map(filled)].map((each) => [each.name, each])).values(),
    ],
    home: { path: host.home, storage, files: [programs.files, ...fill(policy.homeFiles, values)] },
    proxyPort,
    runFolder,
    logFile: request.isChore ? join(runFolder, 'log.jsonl') : logFileOf(id, host),
    briefing: told,
    warnings: [...request.warnings, ...programs.warnings, ...protection.warnings],
  };
  if (ignoresCase) {
    plan.ignoresCase = ignoresCase;
    plan.warnings.push(
      `${quoted(ignoresCase)} ignores case, so files cannot be protected in place. ` +
        `The sandbox works on a copy without the hidden files, where case counts, and its changes wait for ${host.sbx} apply.`,
    );
  }
  if (policy.git === 'commit') plan = (await import('../commit/plan.js')).planCommits(plan, host);
  if (policy.review) plan = (await import('../review/plan.js')).planReview(plan, host);
  if (ignoresCase || bypasses.length > 0) {
    plan = (await import('./case-copies.js')).planCaseCopies(plan, host, probe);
  }
  return { plan, request, protection, agent };
}

function freeProxyPort({ hostPorts, published }: Policy): number {
  let port = FIRST_PROXY_PORT;
  while ([...hostPorts, ...published].some((grant) => grant.port === port)) port++;
  return port;
}
