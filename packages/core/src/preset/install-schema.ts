// How an agent is installed, and how it is readied for its first start.
import * as v from 'valibot';
import { about, object, optionalField, relativePath, rules, text, variable, words } from './schema-parts.js';

const version = v.pipe(v.string(), v.regex(/^\d+(\.\d+){0,2}$/, 'must be a version'));
const sha256 = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/, 'must be 64 lower-case hex digits'));

const npmInstall = object({
  npm: about(
    'The npm package.',
    v.pipe(v.string(), v.regex(/^(@[\w.-]+\/)?\w[\w.-]*$/, 'must be a package name')),
  ),
  version: v.optional(about('The version to install, when it is not `testedWith`.', text)),
  binary: v.optional(
    about(
      'Native programs to run in place of the wrapper, first match wins: ./path in the package, or dependency/path.',
      v.array(v.pipe(text, v.regex(/^(?!.*\.\.)/s, 'must stay in its package. Remove the ..'))),
    ),
  ),
  wholePackage: v.optional(about('The binary needs the files of the package around it.', v.boolean())),
  node: optionalField('The oldest Node that runs it.', version),
  bun: optionalField('For a Bun script: the version of Bun that `sbx install` puts beside it.', version),
  download: v.optional(
    about('Hosts from which the wrapper fetches its binary when first run, and why.', rules),
  ),
});

const folderInstall = object({
  marker: about('A file that marks the root of an install that is needed whole.', relativePath),
  variable: v.optional(about('A variable that may name that root.', variable)),
});

const pathInstall = object({
  path: about('Where an installer puts the command, which may not be on PATH.', text),
});

const pythonInstall = object({
  pypi: about(
    'The Python package, as uv and pipx install it.',
    v.pipe(v.string(), v.regex(/^[A-Za-z0-9][\w.-]*$/, 'must be a package name')),
  ),
  version: optionalField('The version to install, when it is not `testedWith`.', text),
  python: optionalField('The Python that it needs, such as 3.12.', version),
});

const binaryInstall = object({
  url: about(
    'Where its makers publish the program. {version}, {arch} and {machine} are filled in.',
    v.pipe(v.string(), v.regex(/^https:\/\/[\w.-]+(:\d+)?\/\S+$/, 'must be an https address')),
  ),
  sha256: about(
    'The digest of the download, for each processor.',
    object({ x64: v.optional(sha256), arm64: v.optional(sha256) }),
  ),
  version: optionalField('The version that the digests are of, when it is not `testedWith`.', text),
  file: optionalField("The program's path in the download, if that is a tar archive.", relativePath),
  download: optionalField('Hosts to which the address redirects, and why.', rules),
});

const ownInstaller = object({
  installer: about("Its makers' command that installs it. sbx shows this and never runs it.", text),
});

/** Each way to install, by the key that tells it from the others. */
export const INSTALL_METHODS = {
  npm: npmInstall,
  marker: folderInstall,
  path: pathInstall,
  pypi: pythonInstall,
  url: binaryInstall,
  installer: ownInstaller,
};

export const installSchema = v.array(v.union(Object.values(INSTALL_METHODS)));

export const unpackSchema = object({
  arguments: about('Arguments that make it unpack itself.', words),
  variable: about('The variable that says where.', variable),
  program: optionalField(
    'The unpacked program, which runs in place of the wrapper. The variable is then set only to unpack.',
    relativePath,
  ),
});

export type NpmInstall = v.InferOutput<typeof npmInstall>;
export type PythonInstall = v.InferOutput<typeof pythonInstall>;
export type BinaryInstall = v.InferOutput<typeof binaryInstall>;
