import type { Command } from 'commander';
import { commandHost, say } from '#core/internal/command.js';
import type { Host } from '#core/internal/model.js';
import { showProgressWith } from '#core/internal/progress.js';

export interface Invocation<Options = object> {
  args: string[];
  options: Options;
  command: Command;
  host: Host;
}

/** What a command does. It returns the exit status, or nothing for success. */
export type Work<Options> = (invocation: Invocation<Options>) => number | void | Promise<number | void>;

/** Adapts it to commander. */
export const asAction = <Options extends object>(work: Work<Options>) =>
  async function (this: Command): Promise<void> {
    const invocation = {
      args: this.args,
      options: this.opts() as Options,
      command: this,
      host: commandHost(),
    };
    const { json, quiet } = this.opts();
    // A batch runs many tasks at once, and has a display of its own.
    if (!json && !quiet && this.name() !== 'batch') showProgressWith(say);
    process.exitCode = (await work(invocation)) ?? 0;
  };
