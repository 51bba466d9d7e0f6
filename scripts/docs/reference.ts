import type { Command, Option } from 'commander';
import { PROVIDERS } from '#core/catalog/providers.js';
import { DEFINITIONS } from '#core/settings/definitions.js';
import { configJsonSchema } from '#core/settings/json-schema.js';
import { flagOf, type Definition } from '#core/settings/settings.js';
import { buildCommandTree } from './command-tree.js';
import { linked, sectionOn } from './links.js';
import { code, codeList, fromHelp, table } from './markdown.js';
import { INSIDE, OWN, READ, type Variables } from './variables.js';

/** The text of docs/reference.md. */
export async function writeReference(): Promise<string> {
  const [run, ...others] = (await buildCommandTree()).commands as [Command, ...Command[]];
  return [
    '<!-- Made by `npm run generate`. Edit the tables that scripts/docs/reference.ts reads, not this file. -->',
    '# Reference',
    '[Options of `run`](#options-of-run) · [Config keys](#config-keys) · [Other commands](#other-commands) · [Variables](#variables)',
    ...describeRun(run),
    ...describeConfig(),
    '## Other commands',
    '`sbx help COMMAND` adds examples.',
    ...others.flatMap((command) => describeCommand(command, run)),
    ...describeVariables(),
  ].join('\n\n');
}

const definitionOf = ({ long }: Option): Definition | undefined =>
  Object.entries(DEFINITIONS).find(([key]) => flagOf(key) === long)?.[1];

function describeRun(run: Command): string[] {
  const row = (option: Option): string[] => [
    linked(code(option.flags), option.long ?? '') + (definitionOf(option)?.list ? ' ...' : ''),
    fromHelp(option.description),
  ];
  const headingOf = (option: Option): string => option.helpGroupHeading ?? '';
  return [
    '## Options of `run`',
    `\`\`\`text\nsbx run ${run.usage().replace(/\n +/, '\n')}\n\`\`\``,
    "A preset's own command takes the same. An option with ... after it may be repeated.",
    ...[...new Set(run.options.map(headingOf))].flatMap((heading) => [
      `### ${heading.replace(/:$/, '')}`,
      table(['Option', 'Meaning'], run.options.filter((option) => headingOf(option) === heading).map(row)),
    ]),
  ];
}

function describeConfig(): string[] {
  const rows = Object.entries(DEFINITIONS).map(([key, definition]) => [
    linked(code(key), flagOf(key)),
    describeType(key, definition),
    describeProjectUse(key, definition),
  ]);
  const { properties } = configJsonSchema() as { properties: object };
  const others = Object.keys(properties).filter((key) => !(key in DEFINITIONS));
  return [
    '## Config keys',
    "Each key means what the option of the same name does. One value may stand for a list. [Your own file](configuration.md) may set every key. In a project's file, a key applies at once, applies after [`sbx trust`](configuration.md#trust), or is never allowed.",
    table(['Key', 'Type', "In a project's file"], [...rows, ...others.map(describeOtherKey)]),
  ];
}

const OTHER_KEYS: Record<string, string[]> = {
  $schema: ['the path of the JSON Schema, for editors', 'At once'],
  version: ['`1`, the version of the format', 'At once'],
  providers: ['map from a name to [a provider of your own](providers.md)', 'Never'],
  presets: ["map from a preset's name to the keys above", 'As each key'],
  repositories: ['map from a path to [its settings](configuration.md#settings-for-one-repository)', 'Never'],
};

function describeOtherKey(key: string): string[] {
  const cells = OTHER_KEYS[key];
  if (!cells) throw new Error(`Describe the config key ${key} in OTHER_KEYS.`);
  return [code(key), ...cells];
}

const LONGER_FORMS: Record<string, string> = {
  env: ', or a map from name to value',
  secret: ', or of `{ name, host, command }`',
};

function describeType(key: string, { value, choices, isExtensible, list }: Definition): string {
  if (!value) return '`true` or `false`';
  const isClosed = choices && !isExtensible;
  const one = isClosed ? codeList(choices) : code(`<${value}>`);
  if (list) return `list of ${one}${LONGER_FORMS[key] ?? ''}`;
  return isClosed ? `one of ${one}` : one;
}

/** What `refuseUserOnly` refuses by value, which the table of settings cannot say. */
const REFUSED_VALUES: Record<string, string> = { git: '`push`', env: "a pattern or a provider's key" };

function describeProjectUse(key: string, { notInProject, tightens, value, choices }: Definition): string {
  if (notInProject) return 'Never';
  const never = REFUSED_VALUES[key] ? `; never ${REFUSED_VALUES[key]}` : '';
  if (!tightens) return `After trust${never}`;
  const [inProject, elsewhere] = ['/project/file', '/elsewhere'];
  const samples: readonly unknown[] = value ? (choices ?? [inProject, elsewhere]) : [true, false];
  const atOnce = samples.filter((sample) => tightens(sample, '/project')).map(String);
  if (atOnce.length === samples.length) return 'At once';
  const which = atOnce.includes(inProject) ? 'A path in the project' : codeList(atOnce);
  return `${which} at once, else after trust${never}`;
}

function describeCommand(command: Command, run: Command, parent = ''): string[] {
  const path = `${parent}${command.name()}`;
  const section = sectionOn(path);
  const description = fromHelp(command.description()).replace(/^./, (letter) => letter.toUpperCase());
  const summary = `${description}.${section ? ` [More](${section}).` : ''}`;
  if (command.commands.length > 0) {
    const children = command.commands.flatMap((child) => describeCommand(child, run, `${path} `));
    return [`### sbx ${path}`, summary, ...children];
  }
  const isShared = ({ flags, description: help }: Option): boolean =>
    run.options.some((option) => option.flags === flags && option.description === help);
  const own = command.options.filter((option) => !isShared(option));
  const rows = own.map((option) => [code(option.flags), fromHelp(option.description)]);
  return [
    `${parent ? '####' : '###'} sbx ${path}`,
    `${code(`sbx ${path} ${command.usage()}`)}\n\n${summary}`,
    ...(rows.length > 0 ? [table(['Option', 'Meaning'], rows)] : []),
    ...describeShared(command.options.filter(isShared), own, run),
  ];
}

function describeShared(shared: Option[], own: Option[], run: Command): string[] {
  const flags = shared.map(({ long }) => long ?? '');
  if (flags.length === 0) return [];
  const has = (flag: string): boolean => [...shared, ...own].some(({ long }) => long === flag);
  const missing = run.options.map(({ long }) => long ?? '').filter((flag) => !has(flag));
  if (missing.length >= flags.length) {
    return [`It takes ${codeList(flags)} as [\`run\`](#options-of-run) does.`];
  }
  const except = missing.length > 0 ? `, except ${codeList(missing)}` : '';
  return [`It takes the [options of \`run\`](#options-of-run)${except}.`];
}

function describeVariables(): string[] {
  const tableOf = (variables: Variables): string =>
    table(
      ['Variable', 'Meaning'],
      variables.map(([names, meaning]) => [codeList(names.split(' ')), meaning]),
    );
  const keys = Object.entries(PROVIDERS)
    .filter(([, provider]) => provider.keys.length > 0 || provider.generalKeys)
    .map(([name, provider]) => [code(name), codeList(provider.keys), codeList(provider.generalKeys ?? [])]);
  return [
    '## Variables',
    "### sbx's own",
    tableOf(OWN),
    "### Providers' keys",
    'Set one, and sbx opens that provider. Those in the last column have other uses, so they count only with `--provider`. `NAME_BASE_URL`, such as `OPENAI_BASE_URL`, names [a gateway](providers.md).',
    table(['Provider', 'Key', 'With `--provider`'], keys),
    '### Others that sbx reads',
    "`sbx preset show NAME` lists those of each agent, such as the key of its vendor's own service.",
    tableOf(READ),
    '### Inside the sandbox',
    "The sandbox has these, the preset's, a placeholder in each key's variable, and what your options and toolchains add. `--dry-run` lists them all with their sources.",
    tableOf(INSIDE),
  ];
}
