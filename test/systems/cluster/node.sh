#!/bin/sh
# Runs containerd and the kubelet inside the container bed, fenced off from the machine's settings.
# Usage: node.sh CGROUP FOLDER, where FOLDER holds their configuration.
set -eu
cgroup=$1 folder=$2

if [ $# = 2 ]; then
  # The kubelet makes its cgroups at the root of what it sees, so that root is one of ours.
  for hierarchy in /sys/fs/cgroup/*; do
    mkdir "$hierarchy/$cgroup"
    for file in cpuset.cpus cpuset.mems; do
      [ ! -e "$hierarchy/$file" ] || cat "$hierarchy/$file" >"$hierarchy/$cgroup/$file"
    done
    echo $$ >"$hierarchy/$cgroup/cgroup.procs"
  done
  exec unshare --cgroup --mount "$0" "$@" fenced
fi

# A pod with a user namespace may mount /proc and /sys only while an uncovered copy of each exists.
uncovered=/run/uncovered
mkdir -m 700 $uncovered $uncovered/proc $uncovered/sys
mount -n -t proc proc $uncovered/proc
mount -n -t sysfs sysfs $uncovered/sys

# Only net.* belongs to the bed. The kubelet insists on the values below, so it reads them from plain files.
for part in /proc/sys/*; do
  [ "$part" = /proc/sys/net ] || mount -n --bind -o ro "$part" "$part"
done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p $uncovered)
  echo "${setting#*=}" >"$file"
  mount -n --bind "$file" "/proc/sys/${setting%=*}"
done

umount -n -R /sys/fs/cgroup
mount -n -o remount,bind,ro /sys
# From this folder the kubelet would guess which cloud it is in.
[ ! -d /sys/class/dmi ] || mount -n -t tmpfs -o ro tmpfs /sys/class/dmi
mount -n -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
for controllers in $(cut -d: -f2 /proc/self/cgroup); do
  mkdir "/sys/fs/cgroup/${controllers#name=}"
  mount -n -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/${controllers#name=}"
done
mount -n --bind /dev/null /dev/kmsg
mount -n -t tmpfs tmpfs /var/log
mount -n --make-rshared /

containerd --config "$folder/containerd.toml" >"$folder/containerd.log" 2>&1 &
exec kubelet --config "$folder/kubelet.json" --kubeconfig "$folder/kubeconfig" --root-dir "$folder/kubelet" \
  --hostname-override localhost
