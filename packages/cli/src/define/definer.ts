import type { Command } from 'commander';
import { commandHost } from '#core/command/invocation.js';
import type { Host } from '#core/host/host.js';

export interface Invocation<Options = object> {
  args: string[];
  options: Options;
  command: Command;
  host: Host;
}

/** A command's work. It returns the exit status, or nothing for success. */
export type Action = (invocation: Invocation<never>) => number | void | Promise<number | void>;

/** Adds commands whose code loads on demand, and keeps the exit status of the one that ran. */
export class Definer {
  readonly program: Command;
  status = 0;

  constructor(program: Command) {
    this.program = program;
  }

  add(usage: string, description: string, load: () => Promise<Action>, parent = this.program): Command {
    const command = parent.command(usage).description(description);
    return command.action(async () => {
      const action = await load();
      this.status =
        (await action({
          args: command.args,
          options: command.opts() as never,
          command,
          host: commandHost(),
        })) ?? 0;
    });
  }
}
