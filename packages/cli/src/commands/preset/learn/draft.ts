import { Document, isScalar, visit } from 'yaml';
import { abridged, counted, printable } from '#core/internal/text.js';
import { groupBy } from '../../group-by.js';
import { LEFT_TO_WRITE } from '../authoring/starter.js';
import { headlessFrom } from './headless.js';
import type { Hosts } from './hosts.js';
import type { Layout } from './layout.js';
import type { Observation } from './observe.js';

/** How deep a program's own folders lie under these shared ones. */
const FOLDER_DEPTHS = new Map([
  ['.local', 4],
  ['.config', 3],
  ['.cache', 3],
]);

const MAX_LISTED = 40;

/** A valid preset. What the agent only tried, or could have made up, stands in comments. */
export function draftText(
  { preset, notes }: Layout,
  seen: Observation,
  hosts: Hosts,
  words: string[],
): string {
  const { install = [], providers: _, ...head } = preset;
  const undecided = Object.entries(hosts.undecided).map(([rule, why]) => `  ${rule}: ${why}`);
  const headless = headlessFrom(words);
  const parts = [
    comments(['A draft from one run. Read each line: installing it grants what it says.']) +
      yaml(head) +
      comments(notes) +
      yaml({ install }),
    comments([proxyFinding(seen, hosts)]) +
      (yaml({ providers: hosts.providers }) || '# It tried no provider that sbx knows.\nproviders: []\n') +
      yaml({ allow: hosts.allow, exclude: hosts.exclude }) +
      listed(
        'Refused and not recognised. Switch each off, or move it to allow or exclude with a reason:',
        undecided,
      ) +
      comments(
        hosts.triedRegistry
          ? ['It tried the npm registry. Switch that off; users who need it add --with npm.']
          : [],
      ),
    listed(
      'It wrote these in its home. Settings may belong in files or copyIn, tokens under logins:',
      homePaths(seen.written),
    ) || comments(['It wrote nothing in its home.']),
    LEFT_TO_WRITE,
    headless
      ? comments(['As given. A flag that stops it asking belongs in arguments.yolo.']) +
        yaml({ arguments: { headless } })
      : "arguments:\n  # A guess. `sbx preset test` needs the arguments that run one task and exit.\n  headless: [-p, '{prompt}']\n",
  ];
  return parts.join('\n');
}

// `printable` keeps a line break in a file's name from ending the comment.
const comments = (lines: string[]): string =>
  lines.map((line) => `# ${printable(line).slice(0, 300)}\n`).join('');

function listed(heading: string, lines: string[]): string {
  const rest = lines.length > MAX_LISTED ? [`  and ${lines.length - MAX_LISTED} more`] : [];
  return lines.length > 0 ? comments([heading, ...lines.slice(0, MAX_LISTED), ...rest]) : '';
}

/** The keys that hold something, with lists of words on one line. */
function yaml(data: Record<string, unknown>): string {
  const filled = Object.entries(data).filter(
    ([, value]) => typeof value !== 'object' || Object.keys(value ?? {}).length > 0,
  );
  if (filled.length === 0) return '';
  const document = new Document(Object.fromEntries(filled));
  visit(document, {
    Seq: (_, list) => {
      list.flow = list.items.every(isScalar);
    },
  });
  return document.toString({ singleQuote: true, flowCollectionPadding: false, lineWidth: 0 });
}

function proxyFinding({ usedProxy, decisions }: Observation, { direct }: Hosts): string {
  if (decisions.length === 0) return 'It made no connection, so its use of the proxy is unknown.';
  if (usedProxy) {
    return direct.length > 0
      ? `It used the proxy, but not for ${abridged(direct, 5)}.`
      : 'It used the proxy.';
  }
  return 'It ignored the proxy, so it depends on capture, which some systems lack.';
}

/** Each file, but a crowded folder as one line. */
function homePaths(files: string[]): string[] {
  const folders = groupBy(files.toSorted(), (file) => {
    const parts = file.split('/');
    return parts.slice(0, FOLDER_DEPTHS.get(parts[0] ?? '') ?? 2).join('/');
  });
  return [...folders].flatMap(([folder, inside]) =>
    inside.length > 3
      ? [`  ~/${folder}/ (${counted(inside.length, 'file')})`]
      : inside.map((file) => `  ~/${file}`),
  );
}
