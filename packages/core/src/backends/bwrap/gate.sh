# The sandbox's first program. It reports on descriptor 3 that the mounts are made, waits there for a line, and
# becomes the command. $1 is the message for a missing command, and descriptor 7 the command's standard error.
missing=$1
shift
echo >&3 && read -r _ <&3 || exit 125
exec 3>&- 2>&7 7>&-
case $1 in -*) set -- "./$@" ;; esac
[ -e "$1" ] || command -v "$1" >/dev/null || {
  printf '%s\n' "$missing" >&2
  exit 127
}
exec "$@"
