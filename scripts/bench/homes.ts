import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { table } from '#core/text/table.js';
import { line, median, SBX, type Stage } from './stage.js';

const ROUNDS = 7;
const MEGABYTE = 1024 * 1024;

function put(file: string, content: string | Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}

/** 250 MB of plugins in 2,000 folders, and 250 MB of conversations, half of them this project's. */
function addPluginsAndHistory(home: string): void {
  for (let index = 0; index < 2000; index++) {
    const plugin = join(home, `.claude/plugins/cache/market-${index % 2}/plugin-${index % 20}/1.0.0`);
    const folder = index % 10 < 8 ? `node_modules/package-${index}` : `skills/skill-${index}`;
    put(join(plugin, folder, 'content'), Buffer.alloc(MEGABYTE / 8, 'a'));
  }
  const ours = join(home, 'project').replace(/[^a-zA-Z0-9]/g, '-');
  for (let index = 0; index < 500; index++) {
    const file = join(home, '.claude/projects', index % 2 ? ours : `other-${index}`, `${index}.jsonl`);
    put(file, Buffer.alloc(MEGABYTE / 2, 'a'));
  }
}

/** 10 MB, as with years of prompts. */
function addLargeState(home: string): void {
  const history = Array.from({ length: 100 }, (_, index) => ({ display: `${index} `.padEnd(500, 'a') }));
  const projects = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`/p${index}`, { history }]));
  put(join(home, '.claude.json'), JSON.stringify({ projects }, null, 2));
}

/** The CPU time of an agent's later starts, as the user's home grows. */
export async function measureHomes({ lab, shell }: Pick<Stage, 'lab' | 'shell'>): Promise<string> {
  const home = join(lab.root, 'lived-in');
  put(join(home, 'project/README'), '');
  put(join(home, '.claude.json'), '{}');
  const rows = [["AN AGENT'S START", 'CPU ms']];
  const measure = async (title: string, flags: string[] = []): Promise<void> => {
    const start = line([...SBX, 'shell', 'claude', ...flags, '--', '-c', 'true']);
    const output = await shell(`export HOME=${line([home])}; cd ~/project; TIMEFORMAT='%3U %3S'
      ${start}; for round in $(seq ${ROUNDS}); do { time ${start} 2>/dev/null; } 2>&1; done`);
    const times = [...output.matchAll(/(\S+) (\S+)/g)].map(
      ([, user, system]) => Number(user) + Number(system),
    );
    rows.push([title, (median(times) * 1000).toFixed(0)]);
  };
  await measure('a new home');
  addPluginsAndHistory(home);
  await measure('500 MB of plugins and history');
  await measure('and --conversations', ['--conversations']);
  addLargeState(home);
  await measure('and a ~/.claude.json of 10 MB, without --conversations');
  return table(rows);
}
