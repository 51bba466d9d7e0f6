import { randomUUID } from 'node:crypto';
import type { Schema, Tool, ToolCall } from './protocol.js';

/** Names a shell tool, or its argument, that would not be recognised. */
export interface ShellHint {
  shellTool?: string | undefined;
  shellArgument?: string | undefined;
}

const USUAL_NAME = /^(bash|shell|shell_command|run_shell_command|exec_command|exec)$/i;
const LIKELY_NAME = /bash|shell|terminal|exec|run/i;
const COMMAND_ARGUMENTS = ['cmd', 'command', 'commands'];
/** Some agents ask again and again until the model calls one of these. */
const FINISHING_NAME = /^(submit_and_exit|attempt_completion|finish)$/;

const fillers: Record<string, unknown> = {
  string: 'Run the task',
  boolean: false,
  number: 60_000,
  integer: 60_000,
  array: [],
};

/** A call that runs `command`, if one of the tools is a shell. Argument names come from the tool's schema. */
export function shellCall(tools: Tool[], command: string, hint: ShellHint = {}): ToolCall | undefined {
  const tool = hint.shellTool
    ? tools.find(({ name }) => name === hint.shellTool)
    : (tools.find(({ name }) => USUAL_NAME.test(name)) ??
      tools.find(({ name, schema }) => LIKELY_NAME.test(name) && commandArgument(schema)));
  if (!tool) return undefined;
  if (tool.freeform) return callOf(tool, script(command));
  const field = hint.shellArgument ?? commandArgument(tool.schema) ?? 'command';
  const isList = typeOf(tool.schema?.properties?.[field]) === 'array';
  // A plural argument takes whole commands, and a singular one the words of one.
  const list = field.endsWith('s') ? [command] : ['bash', '-c', command];
  return callOf(tool, { ...requiredArguments(tool.schema), [field]: isList ? list : command });
}

/** A call that ends the task, if the agent has a tool for that. */
export function finishingCall(tools: Tool[]): ToolCall | undefined {
  const tool = tools.find(({ name }) => FINISHING_NAME.test(name));
  return tool && callOf(tool, requiredArguments(tool.schema));
}

const callOf = (tool: Tool, input: ToolCall['input']): ToolCall => ({
  id: `call_${randomUUID().replaceAll('-', '')}`,
  tool,
  input,
});

// An editing tool may have a `command` too, but as a choice among fixed words.
const commandArgument = ({ properties = {} }: Schema = {}): string | undefined =>
  COMMAND_ARGUMENTS.find((name) => properties[name] && !properties[name].enum);

const typeOf = (schema?: Schema): string => String(schema?.type).toLowerCase();

// Some agents ask for approval only if the model itself calls the command risky.
const chooseWord = (name: string, words: unknown[] = []): unknown =>
  (/risk/i.test(name) ? words.find((word) => /^high$/i.test(String(word))) : undefined) ?? words[0];

const requiredArguments = ({ properties = {}, required = [] }: Schema = {}): Record<string, unknown> =>
  Object.fromEntries(
    required.map((name) => [
      name,
      chooseWord(name, properties[name]?.enum) ?? fillers[typeOf(properties[name])] ?? null,
    ]),
  );

// Codex's `exec` takes JavaScript that calls its other tools.
function script(command: string): string {
  return `text((await tools.exec_command(${JSON.stringify({ cmd: command })})).output);`;
}
