import { join } from 'node:path';
import { pinnedFolders } from '../model/arrange-mounts.js';
import { isWithin } from '../model/paths.js';
import { freezePlan, INSIDE, type Plan } from '../model/plan.js';
import type { Policy, Variable } from '../model/policy.js';
import { variablesOf } from '../policy/provider-access.js';
import { pathSlots } from '../preset/path-slots.js';
import { startCommand } from '../software/agent/show.js';
import { logFileOf, runFolderOf } from '../state/places.js';
import { quoted } from '../text/printable.js';
import { fillTemplate, type TemplateValues } from '../text/template.js';
import { agentArguments } from './agent-arguments.js';
import type { Backend } from './backend.js';
import { writeBriefing } from './briefing.js';
import { warnOfHiddenOutput } from './hidden-output.js';
import { warnOfNamedPaths } from './named-paths.js';
import type { PlannedRun } from './planned-run.js';
import type { Survey } from './survey.js';
import type { Workspace } from './workspace.js';
import { warnOfIdleYolo } from './yolo-notice.js';

// Not 3128 or 8080, which a project's own servers may want.
const FIRST_PROXY_PORT = 31_280;

/** Builds the plan once. It is frozen, so `--dry-run` shows exactly what a run carries out. */
export async function buildPlan(
  survey: Survey,
  backend: Backend,
  workspace: Pick<Workspace, 'arrangePlan'>,
  localModel?: string,
): Promise<PlannedRun> {
  const { request, protection, software, letterCase } = survey;
  let plan = await workspace.arrangePlan(draftPlan(survey, backend, localModel), backend, request.host);
  if (letterCase.ignoredIn || letterCase.bypasses.length > 0) {
    plan = (await import('./case-copies.js')).planCaseCopies(plan, letterCase.probe);
  }
  return {
    plan: freezePlan(plan),
    request,
    protection,
    agent: software.agent,
    leftBehind: survey.setup?.leftBehind ?? [],
    setupNotices: survey.setup?.notices ?? [],
  };
}

function draftPlan(survey: Survey, backend: Backend, localModel?: string): Plan {
  const { id, request, policy, software, protection, mounts } = survey;
  const { host, project, preset } = request;
  const { ignoredIn } = survey.letterCase;
  const runFolder = runFolderOf(id, host);
  const proxyPort = findFreeProxyPort(policy);
  const cwd = isWithin(host.cwd, project) ? host.cwd : project;
  const values = Object.assign(pathSlots(project, cwd), {
    home: host.home,
    project,
    cwd,
    inside: INSIDE,
    proxy: `http://127.0.0.1:${proxyPort}`,
    proxyPort: String(proxyPort),
    briefing: writeBriefing(policy, mounts, project, host.sbx),
    model: localModel,
  });
  const { name } = host.user;
  const identity = { HOME: host.home, USER: name, LOGNAME: name, SHELL: software.shell, SBX_RUN: id };
  const fillVariable = (variable: Variable): Variable =>
    variable.given ? variable : fillTemplate(variable, values);
  const variables = [
    ...variablesOf(identity, 'sbx', 'who and where'),
    ...software.variables,
    ...policy.variables.map(fillVariable),
    ...(survey.setup?.variables ?? []),
  ];
  return {
    id,
    backend: { name: backend.name, image: software.image },
    agent: preset && {
      name: preset.name,
      title: preset.title,
      version: software.agent?.version,
      testedWith: preset.testedWith,
    },
    command: [...(request.wrapper ?? []), ...buildCommand(survey, backend, values)],
    project,
    cwd: values.cwd,
    policy: { ...policy, trustVariables: policy.trustVariables.map(fillVariable) },
    mounts,
    pinned: pinnedFolders(mounts),
    repositories: protection.repositories,
    ignoresCase: ignoredIn,
    variables: [...new Map(variables.map((variable) => [variable.name, variable])).values()],
    home: {
      path: host.home,
      storage: survey.homeStorage,
      files: [software.files, ...fillTemplate(policy.homeFiles, values)],
    },
    proxyPort,
    runFolder,
    logFile: request.isHelper ? join(runFolder, 'log.jsonl') : logFileOf(id, host),
    briefing: values.briefing,
    warnings: [
      ...request.warnings,
      ...software.warnings,
      ...warnOfIdleYolo(request),
      ...protection.warnings,
      ...warnOfNamedPaths(request, mounts),
      ...warnOfHiddenOutput(mounts, project),
      ...(ignoredIn ? [describeCaseCopy(ignoredIn, host.sbx)] : []),
    ],
  };
}

function buildCommand(
  { request, policy, software }: Survey,
  backend: Backend,
  values: TemplateValues,
): string[] {
  const { command, args, preset, isHelper } = request;
  if (command) {
    const [program = software.shell, ...rest] = command;
    return [isHelper && program === process.execPath ? backend.node : program, ...rest, ...args];
  }
  if (!preset) return [software.shell];
  const start = software.agent ? startCommand(software.agent, preset) : [preset.command];
  return [...start, ...agentArguments(preset, policy, args, values)];
}

const describeCaseCopy = (folder: string, sbx: string): string =>
  `${quoted(folder)} ignores case, so files cannot be protected in place. ` +
  `The sandbox works on a copy without the hidden files, and its changes wait for ${sbx} apply. To work in place, keep the project on a case-sensitive volume.`;

function findFreeProxyPort({ hostPorts, published }: Policy): number {
  let port = FIRST_PROXY_PORT;
  while ([...hostPorts, ...published].some((grant) => grant.port === port)) port++;
  return port;
}
