# Sets up a new network namespace, and meanwhile becomes the socket maker.
# $0 is ip, $1 the pool of captured addresses, $2 Perl if there is one, $3 the program that watches for refused
# connections, and the rest the socket maker's command.
pool=$1 perl=$2 watcher=$3
shift 3
# The watcher prints the line itself, once it can miss nothing.
announce() {
  exec 2>/dev/null 3>&-
  "$perl" -e "$watcher" || echo
}
# Without an address, libc takes IPv4 to be off. The route makes the whole pool local.
# The line on standard output says that the namespace is ready.
if "$0" -batch - <<END; then announce; else kill $$; fi &
link set lo up
address add ${pool%/*}/32 dev lo
route add local $pool dev lo
END
exec "$@"
