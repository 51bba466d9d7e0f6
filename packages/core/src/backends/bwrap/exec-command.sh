# Becomes a further command in a running sandbox. $1 is the message for a missing command, and $2 the folder.
missing=$1
cd "$2" || exit 125
shift 2
unset OLDPWD
case $1 in -*) set -- "./$@" ;; esac
[ -e "$1" ] || command -v "$1" >/dev/null || {
  printf '%s\n' "$missing" >&2
  exit 127
}
exec "$@"
