import * as v from 'valibot';

const section = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.optional(v.pipe(schema, v.description(description)));

const text = v.pipe(v.string(), v.nonEmpty('must not be empty'));
const path = v.pipe(
  text,
  v.check(
    (value) => !value.startsWith('~') && value.split('/').every((part) => !['', '.', '..'].includes(part)),
    'must be a relative path with no . or .. in it',
  ),
);
const paths = v.array(path);
const fieldsByFile = v.record(path, v.array(text));

const conversations = v.strictObject({
  at: v.pipe(path, v.description('Files or folders in the home. * stands for any part of a name.')),
  marker: section('The file in such a folder that says whose it is.', path),
  contains: section("Text near the file's start that marks it as this project's.", text),
});

/** Paths are relative to the home. A field is dotted, with * for any key. */
export const setupSchema = v.strictObject({
  movedBy: section(
    'Paths in the home that a variable moves, and where to.',
    v.record(path, v.pipe(v.string(), v.regex(/^\$\w+(\/[\w.-]+)*$/, 'must be $VARIABLE or $VARIABLE/path'))),
  ),
  servers: section('Files and fields that map names to MCP servers.', fieldsByFile),
  serverLogins: section(
    "Files and fields, or folders and their entries, that hold servers' OAuth tokens.",
    fieldsByFile,
  ),
  tokenVariablesAt: section("Fields of a server that name its token's variable.", v.array(text)),
  fields: section('Fields to take from files that are not copied whole.', fieldsByFile),
  commands: section('Files and fields that hold commands or paths, whose scripts are shown.', fieldsByFile),
  plugins: section('Folders whose entries are shown read-only, and never copied.', paths),
  pluginServers: section("Plugins' files, and the fields that are each one MCP server.", fieldsByFile),
  pluginArguments: section('Arguments to add when the user has a plugin.', v.array(text)),
  pluginSources: section("Files and fields that name a plugin's folder elsewhere.", fieldsByFile),
  imports: section('Instruction files, or folders of them, that import others with @path.', paths),
  parentInstructions: section('Instruction files that the agent reads in folders above the project.', paths),
  memory: section("This project's memory, which is copied one way.", paths),
  conversations: section("This project's conversations, for --conversations.", v.array(conversations)),
  variablePrefixes: section("How the agent's variables start. Those not passed are named.", v.array(text)),
  projectSettings: section('Host-run paths of the project that get a private writable copy.', paths),
});

export type PresetSetup = v.InferOutput<typeof setupSchema>;
