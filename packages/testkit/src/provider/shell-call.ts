import { randomUUID } from 'node:crypto';
import type { Schema, Tool, ToolCall } from './protocol.js';

const shellTool = /^(bash|shell|shell_command|run_shell_command|exec_command|exec)$/i;

const fillers: Record<string, unknown> = {
  string: 'Run the task',
  boolean: false,
  number: 60_000,
  integer: 60_000,
};

/** A call that runs `command`, if one of the tools is a shell. Argument names come from the tool's schema. */
export function shellCall(tools: Tool[], command: string): ToolCall | undefined {
  const tool = tools.find(({ name }) => shellTool.test(name));
  if (!tool) return undefined;
  const id = `call_${randomUUID().replaceAll('-', '')}`;
  return { id, tool, input: tool.freeform ? script(command) : shellArguments(command, tool.schema) };
}

// Codex's `exec` takes JavaScript that calls its other tools.
function script(command: string): string {
  return `text((await tools.exec_command(${JSON.stringify({ cmd: command })})).output);`;
}

function shellArguments(command: string, { properties = {}, required = [] }: Schema = {}) {
  const typeOf = (name: string) => String(properties[name]?.type).toLowerCase();
  const field = 'cmd' in properties ? 'cmd' : 'command';
  return {
    ...Object.fromEntries(required.map((name) => [name, fillers[typeOf(name)] ?? null])),
    [field]: typeOf(field) === 'array' ? ['bash', '-c', command] : command,
  };
}
