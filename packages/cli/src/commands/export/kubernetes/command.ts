import { parse } from 'node:path';
import { settingsOf } from '#core/internal/command.js';
import { expandPath, findProject } from '#core/internal/host.js';
import { DEFAULT_BASE } from '#core/internal/launch.js';
import type { Host } from '#core/internal/model.js';
import { filesOf, userConfigPlaces } from '#core/internal/settings.js';
import { SbxError } from '#core/internal/text.js';
import { readBatchFile } from '../../batch/read-file.js';
import { refuseUntrusted } from '../../batch/trust.js';
import { readCountOption } from '../../count-option.js';
import type { Invocation } from '../../invocation.js';
import { projectName } from '../container/layout.js';
import { heading, sayNotes } from '../notes.js';
import { outFolder, writeFiles } from '../write.js';
import { podDockerfile } from './image.js';
import { BATCH_LABEL, jobManifests, type JobOptions } from './manifests.js';
import { readGitSecrets, readSecretName } from './secrets.js';
import { forgeOf, listPresets, toPodTasks, type PodTask } from './tasks.js';

const IMAGE_NAME = /^[a-z\d][\w.:/-]*$/;

interface Options {
  out: string;
  tag: string;
  keySecret: string;
  gitSecret?: string[];
  jobs: string;
  retries: string;
  force?: boolean;
}

export async function exportKubernetes({
  args: [file = ''],
  options,
  command,
  host,
}: Invocation<Options>): Promise<void> {
  if (!options.out) throw new SbxError('bad-input', '--out is empty. Name a folder, such as job.');
  const out = outFolder(expandPath(options.out, host.cwd, host.home), findProject(host));
  const job = readJobOptions(file, options, host);
  const { image: base = DEFAULT_BASE, ...flags } = settingsOf(command, host);
  const batch = readBatchFile(file, host);
  const forges = [...new Set(batch.tasks.map((task) => forgeOf(task, batch)))];
  const gitSecrets = readGitSecrets(options.gitSecret ?? [], forges, job.keySecret, host);
  refuseUntrusted(batch, host);
  const presets = await listPresets(batch, host);
  const { tasks, withheld } = toPodTasks(batch, flags, gitSecrets, host);

  const jobs = jobManifests(tasks, job);
  const usage = [
    `Build and push the image, in the folder of job.yaml: docker build --tag ${job.image} . && docker push ${job.image}`,
    `The Secret ${job.keySecret} holds the model's key, and each variable that env or secret names.`,
    ...withheld.map(
      (name) => `The value of env ${name} looks like a secret, so it is not written down. Put it there.`,
    ),
    ...[...gitSecrets].map(
      ([forge, name]) => `The Secret ${name} holds a username and a password for ${forge}.`,
    ),
    'Start it: kubectl apply -f job.yaml',
    `Watch it: kubectl get jobs,pods -l ${BATCH_LABEL}=${job.name}`,
  ];
  const notes = { usage, gaps: listGaps(tasks, jobs.length, host) };
  const files = {
    'job.yaml': `${heading({}, 'kubernetes', notes)}\n${jobs.join('')}`,
    Dockerfile: podDockerfile(base, presets),
  };
  writeFiles(out, files, host, options.force);
  sayNotes({ warnings: [], choices: [] }, notes);
}

function readJobOptions(file: string, options: Options, host: Host): JobOptions {
  if (!IMAGE_NAME.test(options.tag)) {
    throw new SbxError(
      'bad-input',
      '--tag is not an image name. Write one like registry.example/team/sbx-agent:1.',
    );
  }
  return {
    // A pod's host name adds the Job's digest and an index, and has 63 characters at most.
    name: `sbx-${projectName(parse(file).name).slice(0, 30).replace(/-$/, '')}`,
    image: options.tag,
    keySecret: readSecretName(options.keySecret, '--key-secret', host),
    parallelism: readCountOption('--jobs', options.jobs, 1, 10_000),
    retries: readCountOption('--retries', options.retries, 0, 100),
  };
}

const listGaps = (tasks: PodTask[], jobCount: number, host: Host): string[] => [
  'your variables and logins: the Secret alone decides which provider and address a pod uses.',
  ...(filesOf(userConfigPlaces(host)).length > 0
    ? ['your own config file, which pods do not read. Copy what they need into the batch file.']
    : []),
  ...(jobCount > 1
    ? [
        `--jobs across Jobs: tasks differ in their limits or Secret, so there are ${jobCount} Jobs that each run that many.`,
      ]
    : []),
  ...(tasks.some(({ timeoutMs }) => timeoutMs === undefined)
    ? ['a deadline: a task without a timeout can run for ever. Add --timeout.']
    : []),
];
