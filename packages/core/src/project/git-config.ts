export interface GitSetting {
  /** `section.key` in lower case, without any subsection. Empty for a line that sets nothing. */
  key: string;
  value: string;
  /** The text of the line, with its continuations. */
  line: string;
  /** The part of the line that opens a section, if any. */
  header: string;
}

/** A git config file line by line. A line that is not understood gets the key `?`. */
export function parseGitConfig(text: string): GitSetting[] {
  let section = '';
  return text.split(/(?<!\\\r?)\n/).map((line) => {
    const [header = '', name] = /^\s*\[([\w.-]+)(?:\s+"(?:[^"\\\n]|\\.)*")?\]/.exec(line) ?? [];
    section = name?.toLowerCase().split('.')[0] ?? section;
    const rest = line.slice(header.length).trim();
    // Git does not continue a comment, so a line after one that ends in a backslash is a setting.
    if (/^([#;].*)?$/.test(rest)) return { key: '', value: '', line, header };
    const [, key, value = ''] = /^([a-z][\w-]*)\s*(?:=\s*(.*))?$/i.exec(rest) ?? [];
    const plain = value.startsWith('"') ? value.replace(/^"(.*)".*$/, '$1') : value.replace(/\s*[#;].*/, '');
    return { key: key ? `${section}.${key.toLowerCase()}` : '?', value: plain, line, header };
  });
}

export const gitValues = (settings: GitSetting[], key: string): string[] =>
  settings.filter((setting) => setting.key === key).map(({ value }) => value);

/** The file again, without the settings that fail the test. */
export const keepSettings = (text: string, keep: (setting: GitSetting) => boolean): string =>
  parseGitConfig(text)
    .flatMap((setting) => {
      if (setting.key === '' || keep(setting)) return [setting.line];
      return setting.header ? [setting.header] : [];
    })
    .join('\n');

export const quoteGitValue = (value: string): string =>
  `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/**
 * Opens a section whose includes apply to one git folder, and not to its worktrees or submodules. With `glob`, they
 * apply to the git folders below it that match instead.
 */
export function formatGitFolderCondition(gitFolder: string, glob?: string): string {
  // A section's name cannot hold a line break.
  const pattern = gitFolder.replace(/[\\*?[]/g, '\\$&').replaceAll('\n', '?');
  return `[includeIf ${quoteGitValue(`gitdir:${pattern}${glob ? `/${glob}` : ''}`)}]`;
}

/** In a private git folder: settings for one checkout alone, which the sandbox's system config includes. */
export const SPARSE_CONFIG = 'sbx-sparse';

/** Where git inside logs its commands and errors. Tools that run git on a change in `.git` do not watch `objects`. */
export const GIT_TRACE = 'objects/info/sbx-trace';
