#!/bin/bash
# Usage: shared_fs.sh moosefs|nfs3|nfs4 COMMAND...
#
# Runs the command beside the nodes of two_nodes.sh and a real shared file system, all in namespaces
# that end with the command. The file system is at /run/shared. Each node has a client of its own,
# with the default caches. The command has a third that caches nothing, so it sees what the server
# has. The server keeps its data in memory, or in the directory $SHARED_FS_DATA.
#
# NFS needs the kernel of in_qemu.sh.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
if [[ -z ${SHARED_FS:-} ]]; then
  export SHARED_FS=$1
  if ((EUID == 0)); then namespaces=-mnup; else namespaces=-rmnup; fi
  exec unshare "$namespaces" --kill-child --mount-proc \
    "$here/two_nodes.sh" --make "$here/shared_fs.sh" "$@"
fi
shift
server=10.78.0.1

# The storage has a network of its own, so that a test can cut a client off.
connect_nodes() {
  ip link set lo up
  ip address add "$server/32" dev lo
  for number in 1 2; do
    ip link add "to-node$number" type veth peer name storage netns "node$number"
    ip address add "10.78.0.1$number" peer "10.78.0.2$number" dev "to-node$number"
    ip link set "to-node$number" up
    ip -n "node$number" address add "10.78.0.2$number/24" dev storage
    ip -n "node$number" link set storage up
  done
}

patiently() {
  for _ in $(seq 300); do
    if "$@" >/run/server/log 2>&1; then return; fi
    sleep 0.2
  done
  cat /run/server/log >&2
  echo "shared_fs.sh: gave up on: $*" >&2
  return 1
}

start_moosefs() {
  local role common=("WORKING_USER = root" "WORKING_GROUP = root" "NICE_LEVEL = 0")
  mkdir /run/server/{master,chunkserver}
  printf 'MFSM NEW' >/run/server/master/metadata.mfs
  echo '* / rw,alldirs,maproot=0:0' >/run/server/exports
  echo /run/server/data >/run/server/disks
  : >/run/server/topology
  printf '%s\n' "${common[@]}" "DATA_PATH = /run/server/master" \
    "EXPORTS_FILENAME = /run/server/exports" "TOPOLOGY_FILENAME = /run/server/topology" \
    >/run/server/master.cfg
  printf '%s\n' "${common[@]}" "DATA_PATH = /run/server/chunkserver" \
    "HDD_CONF_FILENAME = /run/server/disks" "MASTER_HOST = $server" >/run/server/chunkserver.cfg
  [[ -z ${SHARED_FS_DATA:-} ]] || echo "HDD_LEAVE_SPACE_DEFAULT = 10GiB" >>/run/server/chunkserver.cfg
  for role in master chunkserver; do patiently "mfs$role" -c "/run/server/$role.cfg" start; done

  patiently mfsmount /run/shared -H "$server" -o mfscachemode=DIRECT \
    -o mfsattrcacheto=0,mfsdirentrycacheto=0,mfsxattrcacheto=0
  patiently mfssetgoal 1 /run/shared
  patiently mfssettrashtime 0 /run/shared
  for node in node1 node2; do
    patiently nsenter --net="/run/netns/$node" mfsmount "/run/clients/$node" -H "$server"
  done
}

# mount_nfs NAMESPACE DIRECTORY OPTIONS. The host name tells the server one client from another.
mount_nfs() {
  # shellcheck disable=SC2016 # They are the inner shell's.
  patiently nsenter --net="$1" unshare -u sh -c 'hostname "${0##*/}" && exec "$@"' "$2" \
    mount -i -t nfs -o "addr=$server,$3" "$server:$exported" "$2"
}

# Version 3 is mounted with nolock, as on many clusters: its locks then hold on one node only.
start_nfs() {
  local inside=(chroot "$NFS_SYSTEM") version=vers=3,nolock,mountaddr=$server,mountproto=tcp
  exported=/mnt
  if [[ $SHARED_FS == nfs4 ]]; then version=vers=4.2 exported=/; fi
  mount --bind /run/server/data "$NFS_SYSTEM/mnt"
  mount -t proc proc "$NFS_SYSTEM/proc"
  mount -t nfsd nfsd "$NFS_SYSTEM/proc/fs/nfsd"
  for state in run var/lib/nfs; do mount -t tmpfs tmpfs "$NFS_SYSTEM/$state"; done
  mkdir "$NFS_SYSTEM"/{run/rpcbind,var/lib/nfs/v4recovery}
  touch "$NFS_SYSTEM"/var/lib/nfs/{etab,rmtab}
  "${inside[@]}" /sbin/rpcbind
  "${inside[@]}" /usr/sbin/exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check '*:/mnt'
  "${inside[@]}" /usr/sbin/rpc.mountd
  "${inside[@]}" /usr/sbin/rpc.nfsd --grace-time 10

  mount_nfs /proc/self/ns/net /run/shared "$version,actimeo=0,lookupcache=none"
  for node in node1 node2; do mount_nfs "/run/netns/$node" "/run/clients/$node" "$version"; done
}

mkdir -p /run/shared /run/clients/node{1,2} /run/server
mount -t tmpfs -o size=256m tmpfs /run/server
mkdir /run/server/data
if [[ -n ${SHARED_FS_DATA:-} ]]; then
  mount --bind "$SHARED_FS_DATA" /run/server/data
else
  mount -t tmpfs -o size=50% tmpfs /run/server/data
fi
connect_nodes
case $SHARED_FS in
  moosefs) start_moosefs ;;
  nfs3 | nfs4) start_nfs ;;
  *)
    echo "shared_fs.sh: '$SHARED_FS' is not moosefs, nfs3 or nfs4" >&2
    exit 2
    ;;
esac
patiently dd if=/dev/zero of=/run/shared/ready count=1 conv=fsync
# This shell is the first process of its namespace, and must stay to collect orphans. An NFS client
# that outlived the network would wait for its server for ever.
trap 'umount --lazy /run/shared /run/clients/*' EXIT
"$@"
