import { NPM_INSTALL } from '../../host/npm.js';
import { SbxError } from '../../text/errors.js';
import type { NpmInstall, Preset } from '../../preset/schema.js';
import { fillTemplate } from '../../text/template.js';
import { quoted, quoteForScript } from '../../text/printable.js';

/** Has Node, git, curl, Python and a compiler. */
export const DEFAULT_BASE = 'node:24-bookworm';
/** The npm prefix that holds the agent in an image, and its name in a build context. */
const AGENT_PREFIX = '/opt/sbx-agent';
export const CONTEXT_PREFIX = 'agent';
const UNPACKED_IN_IMAGE = `${AGENT_PREFIX}/unpacked`;

export type InstallData = Pick<Preset, 'title' | 'command' | 'testedWith' | 'install' | 'unpack' | 'env'>;

/**
 * The Dockerfile of an image with the agent on PATH. The base needs Node and a shell, and the image's user is root.
 * From the `registry`, the build runs npm, which the build argument NPM_CONFIG_REGISTRY can point at a mirror.
 * From the `context`, it copies a finished npm prefix and needs no network.
 */
export function dockerfile(
  base: string,
  preset?: InstallData,
  source: 'registry' | 'context' = 'registry',
): string {
  const steps = preset ? agentSteps(preset, source) : [];
  return [`FROM ${checkImageName(base)}`, 'USER root', ...steps, ''].join('\n');
}

export function checkImageName(name: string): string {
  if (/^\w[\w.:/@-]*$/.test(name)) return name;
  throw new SbxError('bad-input', `${quoted(name)} is not an image name. Write one like ${DEFAULT_BASE}.`);
}

/** The package that an image gets, with its pinned version. */
export function imagePackage(preset: InstallData): NpmInstall & { wanted: string } {
  const method = preset.install?.find((each) => 'npm' in each);
  if (method && !method.bun) {
    return { ...method, wanted: `${method.npm}@${method.version ?? preset.testedWith}` };
  }
  const advice = `Name an image that has ${preset.command} on its PATH with --image.`;
  const problem = method
    ? 'needs Bun, which sbx does not put in an image'
    : 'has no npm package to build an image from';
  throw new SbxError('unsupported', `${preset.title} ${problem}. ${advice}`);
}

function agentSteps(preset: InstallData, source: 'registry' | 'context'): string[] {
  const method = imagePackage(preset);
  const [wrapper, command] = [`${AGENT_PREFIX}/bin/${preset.command}`, `/usr/local/bin/${preset.command}`];
  const settings = Object.entries(preset.env ?? {}).filter(([, value]) => !value.includes('{'));
  const run = (words: string[]): string =>
    `RUN env HOME=/tmp/home ${[...settings.map((pair) => pair.join('=')), ...words].map(word).join(' ')} && rm -rf /tmp/home`;
  const fetch = [
    'ARG NPM_CONFIG_REGISTRY',
    `RUN npm ${NPM_INSTALL.join(' ')} --cache /tmp/npm --prefix ${AGENT_PREFIX} ${word(method.wanted)} && rm -rf /tmp/npm`,
    ...(method.download ? [run([wrapper, '--version'])] : []),
  ];
  const { unpack } = preset;
  return [
    ...(source === 'registry' ? fetch : [`COPY ${CONTEXT_PREFIX} ${AGENT_PREFIX}`]),
    method.binary ? linkNativeProgram(method, command) : `RUN ln -sf ${wrapper} ${command}`,
    ...(unpack ? unpackSteps(unpack, command, run) : []),
  ];
}

function unpackSteps(
  { variable, program, arguments: words }: NonNullable<Preset['unpack']>,
  command: string,
  run: (words: string[]) => string,
): string[] {
  const share = `chmod -R a+rX ${UNPACKED_IN_IMAGE}`;
  const setting = `${variable}=${UNPACKED_IN_IMAGE}`;
  if (!program) return [`ENV ${setting}`, `${run([command, ...words])} && ${share}`];
  // A base image may hold the program itself, which unpacks nothing.
  const unpacked = word(`${UNPACKED_IN_IMAGE}/${program}`);
  return [
    `${run([setting, command, ...words])} && if [ -e ${unpacked} ]; then ${share} && ln -sf ${unpacked} ${command}; fi`,
  ];
}

/** With install scripts off, the package's own command may be a stub. */
function linkNativeProgram({ npm, binary = [] }: NpmInstall, command: string): string {
  const slots = { arch: `'"$(node -p process.arch)"'`, machine: `'"$(uname -m)"'` };
  const paths = binary.map((path) => (path.startsWith('./') ? path : `node_modules/${path}`));
  return [
    `RUN cd ${AGENT_PREFIX}/lib/node_modules/${npm} && for file in ${fillTemplate(paths.map(word), slots).join(' ')}; do`,
    `      if head -c 4 "$file" 2>/dev/null | grep -q ELF; then chmod a+rx "$file" && exec ln -sf "$PWD/$file" ${command}; fi;`,
    `    done; echo '${npm} has no program for this system' >&2; exit 1`,
  ].join(' \\\n');
}

/** A preset is data, so its text must stay one word of one instruction. */
function word(text: string): string {
  if (/[\n\r]/.test(text)) {
    throw new SbxError('bad-config', `${quoted(text)} in the preset has a line break. Remove it.`);
  }
  return quoteForScript(text);
}
