import * as v from 'valibot';
import { optionalField, text } from './schema-parts.js';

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
  marker: optionalField('The file in such a folder that says whose it is.', path),
  contains: optionalField("Text near the file's start that marks it as this project's.", text),
});

/** Paths are relative to the home. A field is dotted, with * for any key. */
export const setupSchema = v.strictObject({
  movedBy: optionalField(
    'Paths in the home that a variable moves, and where to.',
    v.record(path, v.pipe(v.string(), v.regex(/^\$\w+(\/[\w.-]+)*$/, 'must be $VARIABLE or $VARIABLE/path'))),
  ),
  servers: optionalField('Files and fields that map names to MCP servers.', fieldsByFile),
  serverLogins: optionalField(
    "Files and fields, or folders and their entries, that hold servers' OAuth tokens.",
    fieldsByFile,
  ),
  tokenVariablesAt: optionalField("Fields of a server that name its token's variable.", v.array(text)),
  fields: optionalField('Fields to take from files that are not copied whole.', fieldsByFile),
  commands: optionalField(
    'Files and fields that hold commands or paths, whose scripts are shown.',
    fieldsByFile,
  ),
  plugins: optionalField('Folders whose entries are shown read-only, and never copied.', paths),
  pluginServers: optionalField("Plugins' files, and the fields that are each one MCP server.", fieldsByFile),
  pluginArguments: optionalField('Arguments to add when the user has a plugin.', v.array(text)),
  pluginSources: optionalField("Files and fields that name a plugin's folder elsewhere.", fieldsByFile),
  imports: optionalField('Instruction files, or folders of them, that import others with @path.', paths),
  parentInstructions: optionalField(
    'Instruction files that the agent reads in folders above the project.',
    paths,
  ),
  memory: optionalField("This project's memory, which is copied one way.", paths),
  conversations: optionalField("This project's conversations, for --conversations.", v.array(conversations)),
  variablePrefixes: optionalField(
    "How the agent's variables start. Those not passed are named.",
    v.array(text),
  ),
  projectLinks: optionalField(
    "Folders in the home that get a link to each file of a project's folder.",
    v.record(path, path),
  ),
  projectSettings: optionalField('Host-run paths of the project that get a private writable copy.', paths),
});
