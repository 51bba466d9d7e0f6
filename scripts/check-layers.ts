// Fails on an import in core that goes up or sideways, and on one from outside that passes by core's internal/.
import { readdirSync, readFileSync } from 'node:fs';
import { importsOf, importProblem } from './layers/rules.js';

process.chdir(`${import.meta.dirname}/..`);
const sources = readdirSync('packages').flatMap((name) =>
  readdirSync(`packages/${name}/src`, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts') && !path.endsWith('.d.ts'))
    .map((path) => `packages/${name}/src/${path}`),
);
for (const file of sources) {
  for (const specifier of importsOf(file, readFileSync(file, 'utf8'))) {
    const problem = importProblem(file, specifier);
    if (!problem) continue;
    console.error(`${file}: imports ${specifier}. ${problem}`);
    process.exitCode = 1;
  }
}
