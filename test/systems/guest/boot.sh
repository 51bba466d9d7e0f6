#!/bin/sh
# Process 1 of a guest. It makes the user "dev" and a mock web server, then takes jobs as that user.
set -eu
export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs -o mode=755 run /run

echo guest >/etc/hostname
printf '127.0.0.1 localhost guest\n198.51.100.10 a.test b.test c.test\n' >/etc/hosts
echo 'nameserver 127.0.0.1' >/etc/resolv.conf
[ -e /etc/passwd ] || echo 'root:x:0:0::/root:/bin/bash' >/etc/passwd
echo 'dev:x:1000:1000::/home/dev:/bin/bash' >>/etc/passwd
echo 'dev:x:1000:' >>/etc/group
echo 'dev:*:20000::::::' >>/etc/shadow
install -d -o 1000 -g 1000 /home/dev
mkdir -p /usr/local/bin
chmod 1777 /tmp
ln -s /opt/product/bin/* /usr/local/bin
until [ -e "$(echo /dev/vport*)" ]; do sleep 0.1; done
ln -s /dev/vport* /opt/port

# The server has a network namespace of its own, so that its address is not one of the guest's.
ip link set lo up
ip netns add internet
ip link add uplink type veth peer name downlink netns internet
ip address add 198.51.100.1/24 dev uplink
ip link set uplink up
ip -n internet address add 198.51.100.10/24 dev downlink
ip -n internet link set downlink up
mkdir /run/www
echo 'hello from the server' >/run/www/index.html
ip netns exec internet busybox httpd -h /run/www

if [ -s /var/lib/dpkg/status ]; then
  echo 'dev ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/dev
  cp /opt/guest/jobs.service /etc/systemd/system
  # Compiling AppArmor's hundred profiles for other programs would be most of the boot. The rest is housekeeping.
  # An empty file masks a unit.
  (cd /etc/systemd/system && rm -r ./*.wants && touch timers.target modprobe@.service dev-hugepages.mount \
    dev-mqueue.mount sys-kernel-debug.mount sys-kernel-tracing.mount kmod-static-nodes.service ldconfig.service \
    systemd-hwdb-update.service systemd-journal-catalog-update.service systemd-udev-trigger.service \
    systemd-udevd.service systemd-sysusers.service systemd-firstboot.service systemd-journal-flush.service)
  exec /usr/lib/systemd/systemd --unit=jobs.service
fi

# The packages were only unpacked, so this is left to do.
mkdir -p /etc/ssl/certs /dev/pts /dev/shm
cat /usr/share/ca-certificates/mozilla/* >/etc/ssl/certs/ca-certificates.crt
mount -t devpts -o ptmxmode=666 pts /dev/pts
mount -t cgroup2 cgroup /sys/fs/cgroup
ln -s /proc/self/fd /dev/fd
env -i HOME=/home/dev USER=dev setpriv --reuid 1000 --regid 1000 --clear-groups bash /opt/guest/jobs.sh <>/opt/port >&0
