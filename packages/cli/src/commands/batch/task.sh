# Runs inside a task's sandbox: the agent, a commit of what it left, then the check.
# Arguments: the commit's message, the check, and the agent's command. judge.ts reads the exit status.
message=$1 check=$2
shift 2
exec </dev/null 2>&1

status=0
if [ $# -gt 0 ]; then "$@" || status=$?; fi
[ "$status" = 0 ] || printf '\nsbx: the agent ended with status %s.\n' "$status"

git add --all || exit 11
git diff --cached --quiet || git commit --quiet --no-verify --message "$message" || exit 11
[ "$status" = 0 ] || exit 10

[ -n "$check" ] || exit 0
printf '\nsbx: running the check: %s\n' "$check"
/bin/sh -c "$check" && exit 0
printf '\nsbx: the check ended with status %s.\n' "$?"
exit 12
