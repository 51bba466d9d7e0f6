import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { serveProvider } from '@sbx/testkit';
import { table } from '#core/text/table.js';
import { needs, toolBin, toolPrefix } from '../../test/support/tools.js';
import { readBundledPresets } from '../bundled-presets.js';
import { line, SBX, timeInTurn, type Stage } from './stage.js';

const ROUNDS = 40;

/** Claude Code's task of one tool call, with and without sbx. Both get the preset's switches and a home that earlier rounds have used. */
export async function measureAgent(stage: Pick<Stage, 'lab' | 'shell'>): Promise<string> {
  const { skip } = needs('claude');
  if (skip) throw new Error(`${skip}. Run scripts/install-test-tools.`);
  const { lab, shell } = stage;
  const { preset } = readBundledPresets().find((each) => each.preset.name === 'claude-code')!;
  const provider = await serveProvider(lab, { hosts: ['api.anthropic.com'], command: 'echo ran >> calls' });
  const project = join(lab.root, 'agent-project');
  mkdirSync(project);
  await shell(`cd ${project}; git init -q; echo A=1 > .env; echo {} > package.json; git add package.json
    git -c user.name=B -c user.email=b@example.com commit -qm first`);
  // With install scripts off, the package's own command is a stub. This is the program that sbx finds.
  const program = (
    await shell(`find ${toolPrefix('claude')} -type f -path '*-linux-${process.arch}/claude'`)
  ).trim();
  const timedLine = (name: string, words: string[]): string => {
    const home = join(lab.root, `agent-home-${name}`);
    mkdirSync(home);
    const variables = [
      `HOME=${home}`,
      `PATH=${toolBin('claude')}:${lab.env.PATH}`,
      'ANTHROPIC_API_KEY=sk-a-key-for-the-bench-0123456789',
      `SSL_CERT_FILE=${lab.caFile}`,
      // With none set, Claude Code takes zsh outside and sbx gives it bash.
      'SHELL=/bin/bash',
    ];
    return `cd ${project}; ${line(['env', ...variables, ...words, '-p', 'do the task'])} </dev/null`;
  };
  const switches = Object.entries(preset.env ?? {}).map((pair) => pair.join('='));
  const { always = [], yolo = [] } = preset.arguments ?? {};
  const times = await timeInTurn(
    stage,
    {
      outside: timedLine('outside', [...switches, program, ...always, ...yolo]),
      inside: timedLine('inside', [...SBX, 'run', 'claude-code', '--quiet', '--yolo', '--']),
    },
    ROUNDS,
  );
  const ran = Number(await shell(`wc -l < ${project}/calls`));
  if (ran !== 2 * (ROUNDS + 1) || provider.calls !== ran) {
    throw new Error(`Only ${ran} tasks ran their tool.`);
  }
  return table([
    ["CLAUDE CODE'S TASK", 'ms', 'over outside'],
    ...Object.entries(times).map(([name, ms]) => [
      name,
      ms.toFixed(0),
      (ms / (times.outside ?? 0)).toFixed(2),
    ]),
  ]);
}
