import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { lstat, makePrivateFolder } from '../../host/files.js';
import { buildGitCommand } from '../../host/git.js';
import type { Host } from '../../model/host.js';
import type { Repository } from '../../model/repository.js';
import { attempt } from '../../text/errors.js';
import { parseRemoteRefs, type RemoteRefs } from './decide.js';
import { toConfigVariables, type Setting, type UserSettings } from './settings.js';

/** The name that the staging repository has for whichever remote it is talking to. */
export const REMOTE = 'upstream';

const OWN_SETTINGS: Setting[] = [
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
  ['uploadpack.allowFilter', 'true'],
];

interface Call {
  settings?: Setting[];
  input?: string | Readable;
}

/** A bare repository of sbx's own, between the sandbox and the remotes. All git with credentials runs in it. */
export class Staging {
  readonly #running = new Set<ChildProcessWithoutNullStreams>();
  #isClosed = false;
  readonly folder: string;
  readonly #user: UserSettings;
  readonly #writable: string[];
  readonly #host: Host;

  constructor(folder: string, user: UserSettings, writable: string[], host: Host) {
    this.folder = folder;
    this.#user = user;
    this.#writable = writable;
    this.#host = host;
  }

  async create({ commonFolder }: Repository, objectFormat: string): Promise<void> {
    makePrivateFolder(this.folder);
    await this.ask(['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat}`]);
    // A partial clone lacks objects that its commits name, so nothing can be borrowed from it.
    if (this.#user.addresses.some(([key]) => key.endsWith('.promisor'))) return;
    writeFileSync(join(this.folder, 'objects/info/alternates'), `${join(commonFolder, 'objects')}\n`);
    const shallow = join(commonFolder, 'shallow');
    if (lstat(shallow)) copyFileSync(shallow, join(this.folder, 'shallow'));
  }

  get isShallow(): boolean {
    return lstat(join(this.folder, 'shallow')) !== undefined;
  }

  /** In a session of its own, git and ssh cannot ask questions on the terminal that the agent draws on. */
  start(gitArgs: string[], { settings = [], input = '' }: Call = {}): ChildProcessWithoutNullStreams {
    if (this.#isClosed) throw new Error('the run has ended');
    const environment = {
      ...this.#user.environment,
      ...toConfigVariables([...this.#user.transport, ...OWN_SETTINGS, ...settings]),
      GIT_DIR: this.folder,
      GIT_ALLOW_PROTOCOL: 'https:http:ssh',
      GIT_TERMINAL_PROMPT: '0',
      GIT_PROTOCOL: gitArgs[0] === 'upload-pack' ? 'version=2' : undefined,
    };
    const place = { cwd: this.folder, writable: this.#writable, environment };
    const { program, args, options } = buildGitCommand(this.#host, gitArgs, place);
    const child = spawn(program, args, { ...options, detached: true });
    this.#running.add(child);
    child.on('close', () => this.#running.delete(child)).on('error', () => {});
    const source = typeof input === 'string' ? Readable.from([input]) : input;
    source.on('error', () => child.stdin.destroy()).pipe(child.stdin.on('error', () => {}));
    child.on('close', () => source.destroy());
    return child;
  }

  async run(args: string[], call?: Call): Promise<{ isOk: boolean; output: string; errors: string }> {
    const child = this.start(args, call);
    const [output, errors, [status]] = await Promise.all([
      child.stdout.toArray(),
      child.stderr.toArray(),
      once(child, 'close'),
    ]);
    return {
      isOk: status === 0,
      output: Buffer.concat(output).toString(),
      // The sandbox reads these, and a URL may hold a password.
      errors: Buffer.concat(errors)
        .toString()
        .replace(/:\/\/[^\s/]*@/g, '://'),
    };
  }

  async ask(args: string[], call?: Call): Promise<string> {
    const { isOk, output, errors } = await this.run(args, call);
    if (!isOk) throw new Error(errors.trim() || `git ${args[0]} was stopped`);
    return output;
  }

  async listRefs(settings: Setting[]): Promise<RemoteRefs> {
    return parseRemoteRefs(await this.ask(['ls-remote', '--symref', REMOTE], { settings }));
  }

  /** The type of each of these objects that is here. */
  async readTypes(ids: string[]): Promise<Map<string, string>> {
    const input = ids.map((id) => `${id}\n`).join('');
    const listing = await this.ask(['cat-file', '--batch-check'], { input });
    return new Map([...listing.matchAll(/^(\w+) (\w+) \d+$/gm)].map(([, id = '', type = '']) => [id, type]));
  }

  /** Fetches those of the objects that are missing, or with `unshallow` all their history. */
  async fetch(settings: Setting[], ids: string[], { unshallow = false } = {}): Promise<void> {
    const present = await this.readTypes(unshallow ? [] : ids);
    const wanted = [...new Set(ids)].filter((id) => !present.has(id));
    if (wanted.length === 0) return;
    const options = ['--quiet', '--no-tags', '--no-recurse-submodules', '--stdin'];
    const input = wanted.map((id) => `${id}:refs/fetched/${id}\n`).join('');
    await this.ask(['fetch', ...options, ...(unshallow ? ['--unshallow'] : []), REMOTE], { settings, input });
  }

  /** The commits that `tip` leads to and none of `others` does. */
  async listCommits(tip: string, others: string[]): Promise<string[]> {
    const input = `${tip}\n${[...(await this.readTypes(others)).keys()].map((id) => `^${id}\n`).join('')}`;
    return (await this.ask(['rev-list', '--stdin'], { input })).split('\n').filter(Boolean);
  }

  close(): void {
    this.#isClosed = true;
    for (const { pid } of this.#running) if (pid) attempt(() => process.kill(-pid, 'SIGKILL'));
  }
}
