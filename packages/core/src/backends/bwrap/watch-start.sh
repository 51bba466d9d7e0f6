# Becomes the command, which starts bubblewrap, and leaves a watcher behind until sbx writes a line to descriptor 6.
# --die-with-parent has a gap: if bubblewrap dies just after it has forked, its child waits for it for ever and keeps
# the user's standard output open. So if no line comes, the watcher kills whatever holds the gate, descriptor 3.
kill_if_at_gate() {
  for process; do
    [ "$process/fd/3" -ef /proc/self/fd/4 ] && kill -KILL "${process#/proc/}"
  done
}
{
  trap '' HUP TERM
  read -r _ <&6 && exit
  exec 4<&3 3<&- 2>/dev/null
  # bubblewrap goes first, so that it cannot fork after the processes are listed.
  kill_if_at_gate /proc/$$
  kill_if_at_gate /proc/[0-9]*
} &
exec "$@"
