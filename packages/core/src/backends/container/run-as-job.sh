# Runs the script in $3 on a terminal of $1 rows and $2 columns. Engines set the size too late for a first paint.
# The kernel ignores Ctrl-Z for a session's first group, so the command runs as a job of this shell. When it stops,
# sbx stops too, and fg on the host leads to fg here.
[ "$1" = 0 ] || stty rows "$1" cols "$2"; start=$3; shift 3
set -m; trap : INT; exec 3>&2 2>/dev/null
/bin/sh -c "exec 2>&3 3>&-; $start" sbx "$@"
while status=$?; read -r job </dev/shm/.sbx/pid && kill -0 "$job"; do
  echo >/dev/shm/.sbx/stopped; read -r _ </dev/shm/.sbx/resume; fg >/dev/null
done
exit $status
