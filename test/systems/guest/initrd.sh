#!/bin/busybox sh
# shellcheck shell=dash
# Process 1 of a guest's initrd. It mounts the system and the disk that each test run makes anew, and hands over to
# that disk, so that a change to the tests needs no new guest.
set -e
for module in /modules/*; do busybox insmod "$module"; done
busybox mount -t devtmpfs dev /dev
until [ -b /dev/vdb ]; do busybox sleep 0.1; done
busybox mount -t ext4 /dev/vda /root
busybox mount -t ext4 /dev/vdb /root/opt
busybox mount --move /dev /root/dev
exec busybox switch_root /root /bin/sh /opt/guest/boot.sh
