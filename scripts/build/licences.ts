import { readdirSync, readFileSync } from 'node:fs';

/** The licence of each library that a bundle holds a part of. */
export function licenceNotices(modules: string[]): string {
  const roots = modules.flatMap((path) => /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set(roots)].sort().map((root) => {
    const { name, version, license } = JSON.parse(readFileSync(`${root}/package.json`, 'utf8')) as Record<
      string,
      string
    >;
    const file = readdirSync(root).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version}\n\n${file ? readFileSync(`${root}/${file}`, 'utf8').trim() : license}\n`;
  });
  return notices.join('\n---\n\n');
}
