# Starts the command in the container. $1 is its folder, and the rest are the command and its arguments.
echo $$ >/dev/shm/.sbx/pid
cd "$1" || exit 125; shift; unset OLDPWD
. /dev/shm/.sbx/variables
if [ "$SHELL" = /bin/bash ] && [ ! -x /bin/bash ]; then
  SHELL=/bin/sh; [ "$1" != /bin/bash ] || { shift; set -- /bin/sh "$@"; }
fi
case $1 in -*) set -- "./$@" ;; esac
command -v "$1" >/dev/null || [ -e "$1" ] ||
  { echo 'sbx: the command was not found in the image. Check it, or name another with --image.' >&2; exit 127; }
exec "$@"
