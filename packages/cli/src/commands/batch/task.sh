# Runs inside a task's sandbox: the agent, a commit of what it left, then the check.
# Arguments: the commit's message, the check, and the agent's command. judge.ts reads the exit status.
message=$1 check=$2
shift 2
exec </dev/null 2>&1

command -v git >/dev/null || exit 13

# With all work committed, the clone needs no index, and bringing one back is slow.
finish() {
  rm -f .git/index
  exit "$1"
}

status=0
if [ $# -gt 0 ]; then "$@" || status=$?; fi
[ "$status" = 0 ] || printf '\nsbx: the agent ended with status %s.\n' "$status"

# git add stores each file that is as new as the index again, since it cannot touch the borrowed objects. A refresh
# marks the ones that did change, so the index may then look newer than all of them.
git update-index -q --unmerged --refresh --force-write-index >/dev/null && touch -t 203701010000 .git/index
git add --all
added=$?
touch -c .git/index
[ "$added" = 0 ] || exit 11
git diff --cached --quiet || git commit --quiet --no-verify --message "$message" || exit 11
[ "$status" = 0 ] || finish 10

[ -n "$check" ] || finish 0
# The result is this commit, whatever the check then writes, commits or checks out. collect.ts reads the branch.
git update-ref refs/heads/sbx/+checked HEAD || exit 11
printf '\nsbx: running the check: %s\n' "$check"
/bin/sh -c "$check" && finish 0
printf '\nsbx: the check ended with status %s.\n' "$?"
finish 12
