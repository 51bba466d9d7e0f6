import { stringify } from 'yaml';
import { digest, sbxVersion } from '#core/internal/host.js';
import { groupBy } from '../../group-by.js';
import { DO_NOT_RETRY } from '../../pod/contract.js';
import { splitTasks } from './config-maps.js';
import { podSpec, type PodNeeds } from './pod.js';
import type { PodTask } from './tasks.js';

export const BATCH_LABEL = 'app.kubernetes.io/instance';
/** What a pod gets beyond its task's timeout, to pull the image, clone, commit and push. */
const SPARE_SECONDS = 30 * 60;

export interface JobOptions {
  /** The batch's name, which labels everything and begins each object's name. */
  name: string;
  image: string;
  keySecret: string;
  parallelism: number;
  retries: number;
}

/** For each group of tasks that can share a pod template, the YAML of its ConfigMaps and its Job. */
export function jobManifests(tasks: PodTask[], options: JobOptions): string[] {
  const groups = groupBy(tasks, ({ needs }) => JSON.stringify(needs));
  // kubectl reads YAML 1.1, in which more words are not text.
  const format = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;
  return [...groups.values()].map((group) =>
    jobObjects(group, group[0]!.needs, options)
      .map((object) => `---\n${stringify(object, format)}`)
      .join(''),
  );
}

function jobObjects(tasks: PodTask[], needs: PodNeeds, options: JobOptions): object[] {
  const { image, keySecret, parallelism, retries } = options;
  const maps = splitTasks(tasks.map(({ stored }) => stored));
  // A Job cannot be changed, so another content has another name.
  const name = `${options.name}-${digest(JSON.stringify([maps, needs, options, sbxVersion()])).slice(0, 8)}`;
  const labels = { 'app.kubernetes.io/name': 'sbx', [BATCH_LABEL]: options.name };
  const configMaps = maps.map((data, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `${name}-${index}`, labels },
    immutable: true,
    data,
  }));
  const longestMs = Math.max(...tasks.map(({ timeoutMs = Infinity }) => timeoutMs));
  const spec = podSpec({
    ...needs,
    image,
    keySecret,
    configMaps: configMaps.map(({ metadata }) => metadata.name),
    deadlineSeconds: longestMs === Infinity ? undefined : Math.ceil(longestMs / 1000) + SPARE_SECONDS,
  });
  const rules = [
    { action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] },
    { action: 'FailIndex', onExitCodes: { operator: 'In', values: [DO_NOT_RETRY] } },
  ];
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, labels },
    spec: {
      completionMode: 'Indexed',
      completions: tasks.length,
      parallelism,
      backoffLimitPerIndex: retries,
      podFailurePolicy: { rules },
      template: { metadata: { labels }, spec },
    },
  };
  return [...configMaps, job];
}
