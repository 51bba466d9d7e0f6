# Runs the script in $3 on a terminal of $1 rows and $2 columns. Engines set the size too late for a first paint.
# The kernel ignores Ctrl-Z for a session's first group, so the command runs as a job of this shell. When it stops,
# sbx stops too, and fg on the host leads to fg here.
[ "$1" = 0 ] || stty rows "$1" cols "$2"; start=$3; shift 3

# The command's last output, such as leaving the full screen, must reach the user's terminal before sbx stops. The
# terminal answers a status query only after that. One that never answers gets two seconds.
wait_for_terminal() {
  mode=$(stty -g) && stty -icanon -echo min 0 time 20 || return
  printf '\033[5n' >&3
  while reply=$(dd bs=512 count=1); do case $reply in '' | *n) break ;; esac; done
  stty "$mode"
}

set -m; trap : INT; exec 3>&2 2>/dev/null
/bin/sh -c "exec 2>&3 3>&-; $start" sbx "$@"
while status=$?; read -r job </dev/shm/.sbx/pid && kill -0 "$job"; do
  # In a substitution it is not a job, so fg still means the command.
  : "$(wait_for_terminal)"
  echo >/dev/shm/.sbx/stopped; read -r _ </dev/shm/.sbx/resume; fg >/dev/null
done
exit $status
