#!/bin/sh
# Usage: unshare -rmnu two_nodes.sh --make COMMAND...   makes the nodes, and runs this outside them
#        two_nodes.sh --on NODE COMMAND...              runs this on node1 or node2
#
# The nodes are network namespaces joined by a virtual cable. Each has its own host name and
# /dev/shm, and sees /run/clients/NODE as /run/shared if there is such a directory. A launcher
# reaches the other node through this script, as through ssh.
set -eu
node() {
  name=$1
  shift
  # UCX finds the cable in /sys, which not every container lets us mount.
  # shellcheck disable=SC2016 # They are the inner shell's.
  exec nsenter --net="/run/netns/$name" unshare -mu sh -c \
    'mount -t sysfs sysfs /sys; hostname "$0" && mount -t tmpfs -o size=256m tmpfs /dev/shm &&
     if mountpoint -q "/run/clients/$0"; then mount --bind "/run/clients/$0" /run/shared; fi &&
     cd "$PWD" && exec "$@"' "$name" "$@"
}

case $1 in
  --make) shift ;;
  --on)
    shift
    node "$@"
    ;;
  *)
    while [ "${1#-}" != "$1" ]; do shift; done
    host=$1
    shift
    node "$host" sh -c "$*"
    ;;
esac

mount -t tmpfs -o size=16m tmpfs /run
printf '127.0.0.1 localhost\n10.77.0.1 node1\n10.77.0.2 node2\n' >/run/hosts
mount --bind /run/hosts /etc/hosts
ip netns add node1
ip netns add node2
ip link add name cable netns node1 type veth peer name cable netns node2
for number in 1 2; do
  ip -n "node$number" address add "10.77.0.$number/24" dev cable
  ip -n "node$number" link set cable up
  ip -n "node$number" link set lo up
done
for number in 1 2; do
  until ip -n "node$number" link show cable | grep -q 'state UP'; do sleep 0.1; done
done
export OMPI_MCA_plm_rsh_agent="$0" OMPI_MCA_btl=self,vader,tcp
export OMPI_MCA_btl_tcp_if_include=cable OMPI_MCA_oob_tcp_if_include=cable
export HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC="$0" UCX_TLS=self,tcp UCX_NET_DEVICES=cable
exec "$@"
