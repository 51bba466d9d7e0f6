import { agentArguments } from '#core/internal/launch.js';
import { pathSlots } from '#core/internal/preset.js';
import { fillTemplate, SbxError } from '#core/internal/text.js';
import { gapsOf, needsModel } from '../gaps.js';
import { heading, type Notes } from '../notes.js';
import type { ExportRequest } from '../request.js';
import { PROXY_PORT, squidConfig } from '../squid/config.js';
import { exportBriefing } from './briefing.js';
import { composeFile } from './compose.js';
import { devcontainerFile } from './devcontainer.js';
import { exportVariables, type ExportedVariables } from './environment.js';
import { exportDockerfile } from './image.js';
import { GENERATED, HOME, PROXY_URL, workspaceOf } from './layout.js';
import type { Volumes } from './mounts.js';
import { agentScript, startScript } from './scripts.js';

// The project belongs to another user wherever the engine does not map ids.
const GIT_CONFIG = '[safe]\n\tdirectory = *\n';

/** Every file of a Compose project or a Dev Container, by name, and the notes that head them. */
export function containerFiles(
  request: ExportRequest,
  format: 'compose' | 'devcontainer',
  { volumes, mounts, ...mountNotes }: Volumes,
  formatNotes: Notes,
): { files: Record<string, string>; notes: Notes } {
  const { preset, policy, project } = request;
  refuseLocalModel(request);
  refuseUnfilledSetup(request);
  const forEditor = format === 'devcontainer';
  const briefing = exportBriefing(request, mounts);
  const values = {
    ...pathSlots(workspaceOf(project), workspaceOf(project)),
    home: HOME,
    project: workspaceOf(project),
    cwd: workspaceOf(project),
    inside: `${HOME}/${GENERATED}`,
    proxy: PROXY_URL,
    proxyPort: String(PROXY_PORT),
    keyTail: '',
    model: policy.model,
    briefing,
  };
  const environment = exportVariables(request, values);
  const notes = {
    usage: [...formatNotes.usage, ...variableNotes(environment), ...mountNotes.usage],
    gaps: [...gapsOf(request, format), ...mountNotes.gaps, ...formatNotes.gaps, ...yoloGaps(request)],
  };
  const top = heading(request, format, notes);
  const squid = squidConfig(policy.network, top);
  const agent = preset ? [preset.command, ...agentArguments(preset, policy, [], values)] : ['sh'];
  const command = forEditor ? ['sleep', 'infinity'] : agent;
  const generated = { [`${GENERATED}/briefing.md`]: briefing, [`${GENERATED}/gitconfig`]: GIT_CONFIG };
  const files = {
    ...(forEditor && {
      'devcontainer.json': `${heading(request, format, notes, '//')}\n${devcontainerFile(request)}`,
    }),
    'compose.yaml': `${top}\n\n${composeFile(request, { forEditor, command, environment, volumes, squidConfig: squid })}`,
    Dockerfile: exportDockerfile(policy.backend.image, preset),
    'squid.conf': squid,
    'start.sh': startScript([generated, ...fillTemplate(policy.homeFiles, values)]),
    ...(preset && { 'agent.sh': agentScript(preset, policy, values) }),
    empty: '',
  };
  return { files, notes };
}

function variableNotes({ passed, withheld }: ExportedVariables): string[] {
  const names = [...new Set(Object.values(passed))];
  return [
    ...(names.length > 0 ? [`Read from your shell when it starts: ${names.join(', ')}.`] : []),
    ...withheld.map((name) => `The value of --env ${name} looks like a secret, so it is not written down.`),
  ];
}

function refuseLocalModel({ policy, preset }: ExportRequest): void {
  const local = policy.providers.find(({ mode }) => mode === 'local');
  if (!local || !preset) return;
  throw new SbxError(
    'unsupported',
    `--provider ${local.name} is on the host's loopback, which an export cannot reach. ` +
      'Choose a hosted provider, or use sbx run.',
  );
}

function refuseUnfilledSetup(request: ExportRequest): void {
  const { policy, preset } = request;
  if (needsModel(request) && !policy.model) {
    throw new SbxError('bad-input', `${preset?.title} needs the name of a model. Add --model NAME.`);
  }
  const setups = policy.providers.map(({ name }) => preset?.providerSetup?.[name]?.files);
  if (JSON.stringify(setups).includes('{key}')) {
    throw new SbxError(
      'unsupported',
      `${preset?.title} reads this provider's key from a file, and an export writes no key down. Choose another provider, or use sbx run.`,
    );
  }
}

const yoloGaps = ({ policy, preset }: ExportRequest): string[] =>
  policy.yolo && preset?.yolo?.files
    ? [
        "--yolo is a setting in the agent's home. It is written only to a new home, and stays until that is removed.",
      ]
    : [];
