# Sets up a new network namespace, and meanwhile becomes the socket maker.
# $0 is ip, $1 the pool of captured addresses, and the rest the socket maker's command.
pool=$1
shift
# Without an address, libc takes IPv4 to be off. The route makes the whole pool local.
# The line on standard output says that the namespace is ready.
{ "$0" -batch - <<END && echo || kill $$; } &
link set lo up
address add ${pool%/*}/32 dev lo
route add local $pool dev lo
END
exec "$@"
