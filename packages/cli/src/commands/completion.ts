import type { Command } from 'commander';
import { examples, print } from '#core/internal/command.js';
import { readCatalog } from '#core/internal/preset.js';
import { DEFINITIONS, flagOf, readChoice, settingKeys } from '#core/internal/settings.js';
import { asAction, type Invocation } from './invocation.js';

/** The words that may follow a run of commands, such as "preset show". Every word is a plain name of sbx's own. */
type Table = [path: string, words: string[]][];

const SCRIPTS = { bash, zsh, fish };

export function defineCompletion(command: Command): void {
  command
    .addHelpText(
      'after',
      examples([
        ['source <(sbx completion bash)', 'or zsh'],
        ['sbx completion fish | source', 'fish'],
      ]),
    )
    .action(asAction(completion));
}

async function completion({ args: [shell = ''], command, host }: Invocation): Promise<void> {
  const script = SCRIPTS[readChoice(shell, Object.keys(SCRIPTS)) as keyof typeof SCRIPTS];
  const presets = (await readCatalog(host)).entries.map(({ preset }) => preset.name);
  const tableOf = (node: Command, path: string): Table => {
    const own = [
      ...node.commands.map((child) => child.name()),
      ...(/[<[]preset[>\]]/.test(node.usage()) ? presets : []),
      ...(node === command ? Object.keys(SCRIPTS) : []),
      ...node.options.flatMap(({ long }) => long ?? []),
    ];
    return [
      ...node.commands.flatMap((child) => tableOf(child, `${path} ${child.name()}`.trim())),
      [path, own],
    ];
  };
  const values: Table = settingKeys()
    .filter((key) => DEFINITIONS[key].value)
    .map((key) => [flagOf(key), [...(DEFINITIONS[key].choices ?? [])]]);
  print(script(tableOf(command.parent ?? command, ''), values));
}

const cases = (table: Table, pattern: (key: string) => string): string =>
  table.map(([key, words]) => `${pattern(key)}) choices='${words.join(' ')}' ;;`).join('\n      ');

/** Sets `choices` from `$line` and `$previous`, in syntax that bash and zsh share. */
const choose = (commands: Table, values: Table): string => `  case $previous in
      ${cases(values, (flag) => flag)}
      *) case "$line " in
      *' -- '*) ;;
      ${cases(commands, (path) => (path ? `'${path} '*` : '*'))}
      esac ;;
  esac`;

function bash(commands: Table, values: Table): string {
  return `_sbx() {
  local choices line="\${COMP_WORDS[*]:1:COMP_CWORD-1}" previous="\${COMP_WORDS[COMP_CWORD-1]}"
${choose(commands, values)}
  COMPREPLY=($(compgen -W "$choices" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _sbx sbx sbx-run`;
}

function zsh(commands: Table, values: Table): string {
  return `#compdef sbx sbx-run
_sbx() {
  local choices line="\${words[2,CURRENT-1]}" previous="\${words[CURRENT-1]}"
${choose(commands, values)}
  compadd -- \${=choices} || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _sbx sbx sbx-run`;
}

function fish(commands: Table, values: Table): string {
  const branch = (pattern: string, words: string[]): string =>
    `    case '${pattern}'\n      string split -n ' ' -- '${words.join(' ')}'\n      return`;
  return `function __sbx_choices
  set -l words (commandline -opc)
  switch $words[-1]
${values.map(([flag, words]) => branch(flag, words)).join('\n')}
  end
  switch "$words[2..-1] "
${[branch('* -- *', []), ...commands.map(([path, words]) => branch(path ? `${path} *` : '*', words))].join('\n')}
  end
end
complete -c sbx -a '(__sbx_choices)'
complete -c sbx-run -w sbx`;
}
