import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathWith } from '../../support/agents.js';
import { assertRan } from '../../support/machine.js';
import { toolBin } from '../../support/tools.js';
import type { Job, Project } from './project.js';

/** A user with this project and its tools, before anything is fetched. */
export const createUser = ({ lab, user }, { files, tools }: Project) =>
  user(files, { PATH: pathWith(lab, ...tools.filter((name) => existsSync(toolBin(name)))) });

export async function runOutside(me, { script, prints }: Job): Promise<string> {
  const output = await me.host(`set +e; ${script}`);
  assert.match(output, prints);
  return output;
}

/** Without options, a job gives what it gave outside, or sbx names each option that it needs. */
export async function assertEqualOrNamed(me, job: Job, outside: string): Promise<void> {
  // sbx says some things once for a project, and each job stands for a first run.
  const env = { XDG_STATE_HOME: join(me.root, `state-${job.name.replace(/\W/g, '-')}`) };
  const { status, stdout, stderr } = await me.inside(job.script, [], { env });
  if (status === 0 && stdout === outside) return;
  assert.notDeepEqual(
    job.options,
    [],
    `it differs inside, and no option changes that:\n${stderr}\n${stdout}`,
  );
  const named = job.options.join(' ').replace(/ \w+\*/g, '');
  assert.ok(stderr.includes(named), `it differs inside, and sbx did not name ${named}:\n${stderr}`);
}

/** With what the user's config holds, a job gives what it gave outside. */
export async function assertEqual(me, job: Job, outside: string, env: Record<string, string>): Promise<void> {
  assert.equal(assertRan(await me.inside(job.script, [], { env })), outside);
}

/** Names, sizes, link counts and times of change of all that a folder of the home holds. */
export const describeFolder = (me, folder: string): Promise<string> =>
  me.host(`find ~/${folder} -printf '%p %s %n %C@\n' | sort | sha256sum`);
