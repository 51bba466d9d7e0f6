import { dirname } from 'node:path';
import { agentArguments } from '#core/internal/launch.js';
import type { HomeFiles, Policy } from '#core/internal/model.js';
import type { Preset } from '#core/internal/preset.js';
import { mergeSettings } from '#core/internal/state.js';
import {
  detectDataFormat,
  fillTemplate,
  quoteForScript,
  stringifyJson,
  stringifyToml,
  type TemplateValues,
} from '#core/internal/text.js';

// JSON is also valid YAML.
const stringifySettings = (path: string, settings: unknown): string =>
  detectDataFormat(path) === 'toml' ? stringifyToml(settings) : stringifyJson(settings);

/** The container's entry point. It writes the preset's first-run files, since the home starts empty. */
export function startScript(layers: HomeFiles[]): string {
  const files = layers.reduce((all, layer) => mergeSettings(all, layer) as HomeFiles, {});
  const steps = Object.entries(files).map(([path, content]) => {
    const isText = typeof content === 'string';
    const write = `printf %s ${quoteForScript(isText ? content : stringifySettings(path, content))} >${quoteForScript(`./${path}`)}`;
    // The agent keeps its own state in its settings files.
    const step = isText ? write : `[ -e ${quoteForScript(`./${path}`)} ] || ${write}`;
    return `mkdir -p ${quoteForScript(`./${dirname(path)}`)}\n${step}\n`;
  });
  return `#!/bin/sh
# Writes the first-run files in the home, then runs the container's command.
set -e
workspace=$PWD
cd "$HOME"

${steps.join('\n')}
cd "$workspace"
exec "$@"
`;
}

/** The command `agent`: the preset's arguments, where the subcommand takes them, and then the user's. */
export function agentScript(preset: Preset, policy: Policy, values: TemplateValues): string {
  const { bare = [], noYolo = [], yolo = [], valueOptions = [] } = preset.arguments ?? {};
  const run = (added: string[]): string =>
    `exec ${[preset.command, ...added].map(quoteForScript).join(' ')} "$@"`;
  const withYolo = (isOn: boolean): string =>
    run(agentArguments(preset, { ...policy, yolo: isOn }, [], values));
  const after = Object.entries(policy.yolo ? (preset.yolo?.after ?? {}) : {});
  const flags = [yolo, ...after.map(([, flag]) => flag)].flatMap((flag) => flag.slice(0, 1));
  const unless = [...noYolo, ...flags.map((flag) => flag.replace(/=.*/s, ''))];
  const anyOf = (words: string[]): string => words.map(quoteForScript).join(' | ');
  const skipValue = `  case "$previous" in ${anyOf(valueOptions)}) previous=$word; continue ;; esac; previous=$word`;
  const dropYolo = [
    'previous=',
    'for word; do',
    ...(valueOptions.length > 0 ? [skipValue] : []),
    `  case "\${word%%=*}" in ${anyOf(unless)}) ${withYolo(false)} ;; esac`,
    'done',
  ];
  const withoutYolo = agentArguments(preset, { ...policy, yolo: false }, [], values);
  const afterSubcommand = after.map(
    ([word, flag]) =>
      `case "$1" in ${anyOf([word])}) shift; ${run([...withoutYolo, word, ...fillTemplate(flag, values)])} ;; esac`,
  );
  const lines = [
    '#!/bin/sh',
    "# Starts the agent with its preset's arguments.",
    ...(bare.length > 0 ? [`case "$1" in ${anyOf(bare)}) ${run([])} ;; esac`] : []),
    ...(policy.yolo && unless.length > 0 ? dropYolo : []),
    ...afterSubcommand,
    withYolo(policy.yolo),
  ];
  return `${lines.join('\n')}\n`;
}
