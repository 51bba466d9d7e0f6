import type { Socket as DatagramSocket } from 'node:dgram';
import type { Socket } from 'node:net';
import type { Duplex, Readable, Writable } from 'node:stream';
import type { ExecRequest, ExecStreams, Execution } from './exec.js';
import type { Host } from './host.js';
import type { Mount, Plan } from './plan.js';

/** Where the addresses of allowed names come from. The range is reserved, and address guards take it as public. */
export const CAPTURE_POOL = '198.19.0.0/16';
export const RESOLVER_ADDRESS = '127.0.0.53';

export interface SandboxSpec {
  plan: Plan;
  host: Host;
  /** The whole environment inside, with its values. */
  variables: Record<string, string>;
  /** Give the command pipes in place of this process's standard streams. */
  captureOutput: boolean;
  /** With `captureOutput`: give it a pipe for its input too. */
  pipeInput?: boolean;
  /** The command joins this process's job on a terminal, and gets Ctrl-C and Ctrl-Z from there. */
  sharesTerminal: boolean;
  jobControl?: JobControl;
}

/** Acts on the whole process, for a back end whose command is not in the terminal's job and must be kept in step. */
export interface JobControl {
  /** Returns a function that removes the handler. */
  onSignal(name: NodeJS.Signals, handler: () => void): () => void;
  /** Stops the job as Ctrl-Z does. Returns after `fg`. */
  suspendJob(): void;
  /** Stops this process alone, from a handler of SIGTSTP. Returns after `fg`. */
  suspendSelf(): void;
}

/** Sockets at any address inside, for programs that ignore the proxy. */
export interface Capture {
  listen(address: string, port: number, accept: (socket: Socket) => void): Promise<void>;
  bind(address: string, port: number): Promise<DatagramSocket>;
  /** Makes a range of addresses local, so that connections to it reach those sockets. */
  route(range: string): Promise<void>;
}

/** A hold on all of a sandbox's processes. */
export interface Pause {
  /** Whether all are still stopped. A timer that was set inside, or the shell's `fg`, can continue a process. */
  isHeld: () => Promise<boolean>;
  /** A value that changes whenever a process runs. Missing where nothing inside can undo a pause. */
  readActivity?: () => string;
  resume: () => Promise<void>;
}

/** Protected paths, each of which this process reaches by putting `root` before it. */
export interface GuardedPaths {
  root: string;
  paths: string[];
  /** Sets the one listener that is told when a mount is added, which may bring more paths. */
  onGrowth?: (listener: () => void) => void;
}

/** A path of the host for a running sandbox. */
export interface AddedMount {
  mount: Mount;
  /** The links that lead to it. */
  links: Mount[];
  masks: Mount[];
  /** Folders above the masks, deepest first. */
  pinned: string[];
  /** For a path of the project: the protections to take off it. With any, nothing is mounted. */
  lifted: Mount[];
}

export interface MountFailure {
  path: string;
  reason: string;
}

/** A sandbox whose command waits until `release`. */
export interface Sandbox {
  stdin?: Writable;
  stdout?: Readable;
  stderr?: Readable;
  /** Accepts connections to a port on the sandbox's loopback. */
  serve(port: number, accept: (socket: Duplex) => void, options?: { bothFamilies?: boolean }): Promise<void>;
  /** Connects to a port on the sandbox's loopback. */
  connect(port: number): Promise<Duplex>;
  /** The ports that take connections on the sandbox's loopback, sbx's own included. */
  listListeningPorts(): Promise<number[]>;
  capture: Capture | { refusal: string };
  /** Resolves once every protection is in place. Call it after the first sockets are open. */
  ready(): Promise<void>;
  /** Once it is ready: what this system keeps from working as the plan says. */
  listWarnings?(): string[];
  release(): void;
  signal(name: NodeJS.Signals): void;
  kill(): void;
  /** Whether the command has stopped itself, as agents do on Ctrl-Z. A pause does not count. */
  isSuspended(): boolean;
  /** Resolves once every process inside has stopped. They continue when each caller has resumed. */
  pause(): Promise<Pause>;
  isPaused(): boolean;
  /** Whether a program outside passes the terminal on, and so keeps reading it during a pause. */
  relaysTerminal: boolean;
  /** Starts a further command, confined exactly as the first. During a pause, it waits. */
  exec(request: ExecRequest, streams: ExecStreams): Promise<Execution>;
  /** The path is never inside without its masks, which are kept from then on as the plan's are. */
  addMount(added: AddedMount): Promise<void>;
  /** Protections that no longer hold, each at the path where it is needed now. */
  lapsedMounts(): Promise<Mount[]>;
  mountAgain(mounts: Mount[]): Promise<MountFailure[]>;
  /** Only a change at or above these paths can make a protection lapse. Undefined if the back end must be polled. */
  guardedPaths(): GuardedPaths | undefined;
  /**
   * Tells of each port that refuses a connection, until the returned function is called. Not everywhere.
   * The loopback's ports come without an address.
   */
  watchRefusedPorts?(listener: (port: number, address?: string) => void): () => Promise<void>;
  /** After the exit: how many processes were killed for lack of memory. Undefined if the counter was lost too. */
  countMemoryKills?(): number | undefined;
  /** The exit status, once no process is left inside. */
  exited: Promise<number>;
}

/** Gets word of slow work before a start, such as building an image. */
export type Progress = (message: string) => void;
