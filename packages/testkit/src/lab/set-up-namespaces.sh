# Sets up the lab's network and mounts, then becomes the command. It runs as root of the lab's user namespace.
# $0 is the lab's folder, $1 its own address, $2 and $3 the IPv4 and IPv6 ranges of mock hosts, and the rest the command.
own_address=$1 ipv4_ranges=$2 ipv6_ranges=$3
shift 3
route_locally() {
  for range in $1; do echo "route add local $range dev lo"; done
}

ip link set lo up
ip address add "$own_address/32" dev lo
route_locally "$ipv4_ranges" | ip -batch -
if echo 1 2>/dev/null >/proc/sys/net/ipv6/ip_nonlocal_bind; then
  route_locally "$ipv6_ranges" | ip -6 -batch - || true
fi
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start

for file in "$0"/etc/*; do mount -n --bind "$file" "/etc/${file##*/}"; done
# The machine's name cache would answer in place of the mock resolver, and Squid leaves shared memory behind.
for folder in /run/nscd /dev/shm; do [ ! -d $folder ] || mount -n -t tmpfs tmpfs $folder; done
exec "$@"
