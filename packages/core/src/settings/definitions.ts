import { CACHE_NAMES } from '../catalog/cache-names.js';
import { CLOUDS, SERVED_CLOUDS } from '../catalog/clouds.js';
import { providerNames } from '../catalog/providers.js';
import { registryNames } from '../catalog/registries.js';
import { BACKEND_NAMES } from '../model/backend.js';
import { isWithin } from '../model/paths.js';
import type { Definition, Settings } from './settings.js';
import {
  readCount,
  readCpus,
  readDuration,
  readEngineName,
  readGlob,
  readHostName,
  readModelName,
  readPort,
  readProcessCount,
  readPublished,
  readRule,
  readSecret,
  readSize,
  readVariable,
  readVariablePattern,
} from './values.js';

const checkedBy = (check: (text: string) => unknown) => (text: string) => {
  check(text);
  return text;
};

const always = (): boolean => true;
const whenOn = (value: unknown): boolean => value === true;
const whenOff = (value: unknown): boolean => value === false;
const rules = {
  group: 'Network',
  value: 'rule',
  list: true,
  read: (text: string) => readRule(text).text,
} as const;
const ports = { group: 'Network', value: 'port', list: true, read: readPort } as const;
const paths = { group: 'Files', value: 'path', list: true, isPath: true } as const;
const globs = { group: 'Files', value: 'glob', list: true, most: 1000, read: readGlob } as const;
const engineNames = { group: 'Where it runs', value: 'name', read: readEngineName } as const;
const limits = { group: 'Where it runs', value: 'count', tightens: always, measure: Number } as const;
const KEYS_ARE_THE_USERS = 'a project never decides where a key goes';

/** The command line, config files, their JSON Schema and `sbx trust` all read this table. */
export const DEFINITIONS: Record<keyof Settings, Definition> = {
  provider: {
    group: 'Network',
    help: 'a model provider (default: those with a key or a login)',
    value: 'name',
    list: true,
    choices: [...providerNames(), ...SERVED_CLOUDS],
    isExtensible: true,
    unsupported: Object.fromEntries(Object.entries(CLOUDS).filter(([name]) => !SERVED_CLOUDS.includes(name))),
  },
  model: {
    group: 'Network',
    help: 'the model, for any agent and provider',
    value: 'name',
    read: readModelName,
  },
  allow: { ...rules, help: "allow host, *.host, host:port or 'GET host/path/*'" },
  deny: { ...rules, help: 'refuse a host, whatever else allows it', tightens: always },
  allowFrom: { ...paths, group: 'Network', value: 'file', help: 'allow the rules in a file, one to a line' },
  allowPrivate: { ...rules, help: 'allow a name that resolves to a private address' },
  with: {
    group: 'Network',
    help: `allow a package registry or forge: ${registryNames().join(', ')}`,
    value: 'name',
    list: true,
    choices: registryNames(),
  },
  hostPort: { ...ports, help: "show a port of the host's loopback inside" },
  publish: {
    ...ports,
    value: 'port|host:inside|auto',
    help: "show a port inside on the host's loopback",
    read: readPublished,
  },
  ask: {
    group: 'Network',
    help: 'ask about unlisted hosts (default for a full-screen agent)',
    tightens: whenOff,
  },
  noAsk: { group: 'Network', help: 'refuse unlisted hosts without asking', tightens: whenOn },
  noCapture: {
    group: 'Network',
    help: 'give no network to programs that ignore the proxy variables',
    tightens: whenOn,
  },
  project: {
    group: 'Files',
    help: 'the writable folder (default: the git work tree, else here)',
    value: 'dir',
    isPath: true,
    notInProject: 'a project does not choose its own root',
  },
  ro: {
    ...paths,
    help: 'show a path read-only, such as one outside the project',
    tightens: (path, project) => isWithin(String(path), project),
  },
  rw: { ...paths, help: 'show a path writable' },
  hide: { ...globs, help: 'hide matching project files', tightens: always },
  reveal: { ...globs, help: 'show files that would be hidden' },
  revealVar: {
    ...globs,
    help: 'in hidden variable files, show these variables only',
    read: readVariablePattern,
  },
  cache: {
    group: 'Files',
    help: `use your cache, with writes kept apart: ${CACHE_NAMES.join(', ')}`,
    value: 'name',
    list: true,
    choices: CACHE_NAMES,
  },
  conversations: {
    group: 'Files',
    help: "copy in the agent's earlier conversations about this project",
    tightens: whenOff,
  },
  home: {
    group: 'Files',
    help: 'keep the private home per project, per agent, or not at all (tmp)',
    value: 'scope',
    choices: ['project', 'agent', 'tmp'],
    tightens: (scope) => scope === 'tmp',
  },
  git: {
    group: 'Files',
    help: 'read-only (the default), commit, or push to also fetch and push its own branches',
    value: 'mode',
    choices: ['read-only', 'commit', 'push'],
    tightens: (mode) => mode === 'read-only',
  },
  review: { group: 'Files', help: 'hold all changes back until you apply them', tightens: whenOn },
  env: {
    most: 1000,
    group: 'Variables and keys',
    help: "pass or set one variable, or pass all that match 'PREFIX_*'",
    value: 'name[=value]',
    list: true,
    read: checkedBy(readVariable),
  },
  envFrom: {
    ...paths,
    group: 'Variables and keys',
    value: 'file',
    help: 'set the variables of a file in .env format',
    notInProject: 'a project does not choose which files become variables',
  },
  secret: {
    group: 'Variables and keys',
    help: "send a variable's value to one host; the sandbox sees a placeholder",
    value: 'name@host',
    list: true,
    read: checkedBy(readSecret),
    notInProject: KEYS_ARE_THE_USERS,
  },
  gh: {
    group: 'Variables and keys',
    help: "give gh your GitHub login as a placeholder, with that token's full powers",
    notInProject: KEYS_ARE_THE_USERS,
  },
  noIntercept: {
    group: 'Variables and keys',
    help: "leave a host's TLS alone; its key then goes inside",
    value: 'host',
    list: true,
    read: readHostName,
    notInProject: KEYS_ARE_THE_USERS,
  },
  backend: {
    group: 'Where it runs',
    help: `${BACKEND_NAMES.join(', ')} (default: the first that this machine has)`,
    value: 'name',
    choices: [...BACKEND_NAMES],
  },
  image: { ...engineNames, help: 'a base image, or a ready one that holds the agent' },
  containerRuntime: { ...engineNames, help: "the engine's runtime, such as runsc for gVisor" },
  rootfs: {
    group: 'Where it runs',
    help: "a root folder to use in place of the host's system",
    value: 'dir',
    isPath: true,
  },
  nested: {
    group: 'Where it runs',
    help: "allow user namespaces inside, for a browser's own sandbox",
    tightens: whenOff,
  },
  memory: {
    ...limits,
    help: 'memory limit, such as 4G',
    value: 'size',
    read: checkedBy(readSize),
    measure: readSize,
  },
  cpus: { ...limits, help: 'CPU limit, in a container', read: readCpus },
  pids: { ...limits, help: 'limit on processes and threads', read: readProcessCount },
  yolo: { group: 'Running', help: 'turn on the agent\'s own "don\'t ask" mode', tightens: whenOff },
  timeout: {
    group: 'Running',
    help: 'stop after this long, such as 30m',
    value: 'duration',
    read: checkedBy(readDuration),
    tightens: always,
    measure: readDuration,
  },
  maxTokens: {
    ...limits,
    group: 'Running',
    help: 'refuse model requests after this many tokens',
    read: readCount,
  },
  maxRequests: {
    ...limits,
    group: 'Running',
    help: 'refuse model requests after this many',
    read: readCount,
  },
  acp: {
    group: 'Running',
    help: 'the agent speaks the Agent Client Protocol to an editor, and sbx filters it',
    notInProject: 'it is the editor that chooses the protocol',
  },
  quiet: { group: 'Running', help: 'do not print the summary at the start', tightens: whenOff },
};

export const settingKeys = (): (keyof Settings)[] => Object.keys(DEFINITIONS) as (keyof Settings)[];
