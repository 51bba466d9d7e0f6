import { quoteForScript } from '../text/printable.js';
import { PROXY_VARIABLES } from './arguments.js';
import { MEETING_PLACE } from './bridge.js';

/** Shell text that sets the sandbox's variables over the image's. It reaches the container through the bridge. */
export function variablesScript(variables: Record<string, string>): string {
  const exports = Object.entries(variables).map(
    ([name, value]) => `export ${quoteForScript(`${name}=${value}`)}`,
  );
  return [`rm ${MEETING_PLACE}/variables`, `unset ${PROXY_VARIABLES.join(' ')}`, ...exports, ''].join('\n');
}

// Fixed text: the folder, the command and its arguments reach it only as "$@".
const START = `echo $$ >${MEETING_PLACE}/pid
cd "$1" || exit 125; shift; unset OLDPWD
. ${MEETING_PLACE}/variables
if [ "$SHELL" = /bin/bash ] && [ ! -x /bin/bash ]; then
  SHELL=/bin/sh; [ "$1" != /bin/bash ] || { shift; set -- /bin/sh "$@"; }
fi
case $1 in -*) set -- "./$@" ;; esac
command -v "$1" >/dev/null || [ -e "$1" ] ||
  { echo 'sbx: the command was not found in the image. Check it, or name another with --image.' >&2; exit 127; }
exec "$@"`;

/**
 * The kernel ignores Ctrl-Z for a session's first group, so the command runs as a job of this shell. When it stops,
 * the host stops too, and `fg` there is `fg` here. Engines set the terminal's size too late for a first paint.
 */
const AS_A_JOB = `[ "$1" = 0 ] || stty rows "$1" cols "$2"; start=$3; shift 3
set -m; trap : INT; exec 3>&2 2>/dev/null
/bin/sh -c "exec 2>&3 3>&-; $start" sbx "$@"
while status=$?; read -r job <${MEETING_PLACE}/pid && kill -0 "$job"; do
  echo >${MEETING_PLACE}/stopped; read -r _ <${MEETING_PLACE}/resume; fg >/dev/null
done
exit $status`;

/** The words that start a command in the container, on a terminal of that size if one is given. */
export const launcherWords = (
  cwd: string,
  command: string[],
  size?: [rows: number, columns: number],
): string[] => [
  ...['/bin/sh', '-c', ...(size ? [AS_A_JOB, 'sbx', ...size.map(String), START] : [START, 'sbx'])],
  ...[cwd, ...command],
];
