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

  readonly #words: string[];

  constructor(program: Command, words: string[]) {
    this.program = program;
    this.#words = words;
  }

  /** Adds a long list of options only if this command line can use them, since each costs time at every start. */
  ifNamed(command: Command, addOptions: (command: Command) => Command): Command {
    const [first, second, third] = this.#words;
    return first === 'completion' || [first, second, third].includes(command.name())
      ? addOptions(command)
      : command;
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
