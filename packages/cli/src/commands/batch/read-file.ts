import { dirname, resolve } from 'node:path';
import { checkSettings, closest, isRecord, type KeyPath } from '#core/internal/batch.js';
import { expandPath, findProject, readUserText, realPath } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { DEFINITIONS, settingKeys, type Settings } from '#core/internal/settings.js';
import { parseData, printable, quoted, SbxError } from '#core/internal/text.js';
import { FIXED_OPTIONS, NAME, SHARED_KEYS } from './keys.js';
import { findHoldingProject, refuseInProject } from './project-limits.js';
import { isUrl, uniqueRepositoryName, type Task } from './task.js';

const MAX_TASKS = 10_000;
/** Linux takes 128 KiB in one argument. */
const MAX_TEXT_BYTES = 100_000;

export interface BatchFile {
  file: string;
  text: string;
  /** The project that holds the file. A sandbox may then have written it. */
  project?: string;
  tasks: Task[];
  /** Gives the file and line of a task's key, as the start of a message. */
  locate: (task: Task, key: string) => string;
}

interface Reading {
  base: string;
  host: Host;
  project?: string;
  locate: (path: KeyPath) => string;
}

/** What the top of the file and a task have in common. */
interface Section {
  preset?: string;
  repos?: string[];
  isSpread?: boolean;
  check?: string;
  settings: Settings;
}

/** Reads and checks a batch file. It looks at no repository, and does not ask whether the file is trusted. */
export function readBatchFile(given: string, host: Host): BatchFile {
  const path = resolve(host.cwd, given);
  const text = readUserText(path);
  const file = realPath(path);
  const project = findHoldingProject(path, host);
  const { data, locate } = parseData(text, given);
  const reading = { base: dirname(file), host, project, locate };
  if (!isRecord(data)) throw refuse(reading, [], 'expected the keys preset and tasks.');
  const { $schema: _, version = 1, tasks: entries, ...rest } = data;
  if (version !== 1) {
    throw refuse(reading, ['version'], 'this sbx reads version 1. Upgrade sbx or remove it.');
  }
  const general = readSection(rest, [], ['tasks'], reading);
  if (!Array.isArray(entries) || entries.length === 0) {
    throw refuse(
      reading,
      ['tasks'],
      'expected a list, such as [{ name: lint, prompt: Fix the lint errors. }].',
    );
  }
  general.repos ??= [findProject(host)];
  const tasks: Task[] = [];
  const places = new Map<string, number>();
  for (const [index, entry] of entries.entries()) {
    const spread = readTask(entry, ['tasks', index], general, reading);
    const name = spread[0]!.name;
    const earlier = places.get(name.toLowerCase());
    if (earlier !== undefined) {
      const problem = `${quoted(name)} is also the name at ${locate(['tasks', earlier]).replace(/: tasks$/, '')}`;
      throw refuse(reading, ['tasks', index, 'name'], `${problem}. Give each task its own.`);
    }
    places.set(name.toLowerCase(), index);
    if (tasks.push(...spread) > MAX_TASKS) {
      throw refuse(
        reading,
        ['tasks', index],
        `this is over the limit of ${MAX_TASKS} tasks. Split the file.`,
      );
    }
  }
  const locateKey = ({ name }: Task, key: string): string => {
    const index = places.get(name.toLowerCase()) ?? 0;
    const [own, shared] = [entries[index] as object, data].map((section) =>
      [key, `${key}s`].find((each) => each in section),
    );
    if (own) return locate(['tasks', index, own]);
    return locate(shared ? [shared] : ['tasks', index]);
  };
  return { file, text, project, tasks, locate: locateKey };
}

const refuse = ({ locate }: Reading, path: KeyPath, problem: string): SbxError =>
  new SbxError('bad-config', `${locate(path)}: ${problem}`);

function readTask(entry: unknown, at: KeyPath, general: Section, reading: Reading): Task[] {
  if (!isRecord(entry)) throw refuse(reading, at, 'expected a task with the keys name and prompt.');
  const { name: givenName, prompt: givenPrompt, ...rest } = entry;
  const own = readSection(rest, at, ['name', 'prompt'], reading);
  const name = readText(
    typeof givenName === 'number' ? String(givenName) : givenName,
    [...at, 'name'],
    reading,
  );
  if (!NAME.test(name)) {
    const rule = 'Use up to 63 letters, digits, dashes, underscores and inner dots, such as fix-lint.';
    throw refuse(reading, [...at, 'name'], `${quoted(name)} cannot name a branch. ${rule}`);
  }
  const prompt = readText(givenPrompt, [...at, 'prompt'], reading);
  const preset = own.preset ?? general.preset;
  if (!preset) throw refuse(reading, at, 'no agent is named. Add a line such as "preset: claude-code".');
  const { repos = [], isSpread } = own.repos ? own : general;
  const check = own.check ?? general.check;
  return repos.map((repo) => ({
    id: isSpread ? `${name}@${uniqueRepositoryName(repo)}` : name,
    name,
    prompt,
    preset,
    repo,
    check,
    settings: [general.settings, own.settings],
  }));
}

function readSection(
  given: Record<string, unknown>,
  at: KeyPath,
  otherKeys: string[],
  reading: Reading,
): Section {
  const { preset, repo, repos, check, ...options } = given;
  for (const key of Object.keys(options)) {
    if (Object.hasOwn(FIXED_OPTIONS, key)) {
      throw refuse(
        reading,
        [...at, key],
        `it has no place in a batch: ${FIXED_OPTIONS[key as keyof Settings]}.`,
      );
    }
    const meant =
      !Object.hasOwn(DEFINITIONS, key) && closest(key, [...otherKeys, ...SHARED_KEYS, ...settingKeys()]);
    if (meant) throw refuse(reading, [...at, key], `no such key here. Did you mean ${meant}?`);
  }
  const locate = (path: KeyPath): string => reading.locate([...at, ...path]);
  const settings = checkSettings(options, { base: reading.base, home: reading.host.home, locate });
  if (reading.project) refuseInProject(settings, reading.project, locate);
  const optional = (value: unknown, key: string): string | undefined =>
    value === undefined ? undefined : readText(value, [...at, key], reading);
  const section: Section = { settings, preset: optional(preset, 'preset'), check: optional(check, 'check') };
  if (section.preset && !/^[\w-]+$/.test(section.preset)) {
    throw refuse(
      reading,
      [...at, 'preset'],
      `${quoted(section.preset)} is not the name of an installed preset.`,
    );
  }
  if (repos === undefined) {
    return repo === undefined ? section : { ...section, repos: [readRepo(repo, [...at, 'repo'], reading)] };
  }
  if (repo !== undefined) throw refuse(reading, [...at, 'repos'], 'give repo or repos, not both.');
  return { ...section, repos: readRepos(repos, [...at, 'repos'], reading), isSpread: true };
}

function readRepos(given: unknown, at: KeyPath, reading: Reading): string[] {
  if (!Array.isArray(given) || given.length === 0 || given.length > MAX_TASKS) {
    throw refuse(reading, at, `expected a list of 1 to ${MAX_TASKS} paths or URLs.`);
  }
  const repos = new Set<string>();
  for (const [index, item] of given.entries()) {
    const repo = readRepo(item, [...at, index], reading);
    if (repos.has(repo)) {
      throw refuse(reading, [...at, index], `${quoted(repo)} is listed twice. Remove one.`);
    }
    repos.add(repo);
  }
  return [...repos];
}

function readRepo(given: unknown, at: KeyPath, reading: Reading): string {
  const repo = readText(given, at, reading).trim();
  if (/^[\w+]+:\/\/[^/]*:[^/]*@/.test(repo)) {
    throw refuse(reading, at, "this URL holds a password. Remove it, and use git's credential helper.");
  }
  const isRemote = /^[^/]*:/.test(repo);
  // ssh would take a user or host that begins with a dash for an option.
  const hasDash = /^-|^([\w+]+:\/\/)?([^/]*@)?-/.test(repo);
  if (hasDash || printable(repo) !== repo || (isRemote && (!isUrl(repo) || /\s/.test(repo)))) {
    throw refuse(reading, at, `${quoted(repo)} is not a repository. Write a path, or an HTTPS or ssh URL.`);
  }
  return isRemote ? repo : realPath(expandPath(repo, reading.base, reading.host.home));
}

function readText(value: unknown, at: KeyPath, reading: Reading): string {
  if (value === undefined) throw refuse(reading, at, 'it is missing. Each task needs a name and a prompt.');
  if (String(value ?? '').trim() === '') {
    throw refuse(reading, at, 'it is empty. Fill it in, or remove the key.');
  }
  if (typeof value !== 'string' || value.includes('\0')) {
    throw refuse(
      reading,
      at,
      'expected text. Put quotes around text that holds a colon, or that is true or a number.',
    );
  }
  if (Buffer.byteLength(value) > MAX_TEXT_BYTES) {
    throw refuse(reading, at, 'it is over the limit of 100 kB. Put the details in a file of the repository.');
  }
  return value;
}
