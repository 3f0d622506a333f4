#!/bin/bash
# Usage: in_qemu.sh SYSTEM COMMAND...
#
# Runs the command as root under the kernel of SYSTEM, a directory with Debian's unpacked kernel,
# busybox-static, kmod and nfs-kernel-server. The virtual machine has no network. It sees this
# machine's files, but cannot change them. Where KVM works, QEMU_ACCEL=kvm is much faster.
set -euo pipefail
export NFS_SYSTEM=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kernels=("$NFS_SYSTEM"/boot/vmlinuz-*)
release=${kernels[0]##*/vmlinuz-}
[[ -e $NFS_SYSTEM/lib/modules/$release/modules.dep ]] ||
  PATH=$PATH:/usr/sbin depmod --basedir "$NFS_SYSTEM" "$release"
# What the packages' own scripts would have made for the NFS server.
mkdir -p "$NFS_SYSTEM"/{mnt,proc,run}
printf '%s\n' root:x:0:0::/: _rpc:x:100:100::/: >"$NFS_SYSTEM/etc/passwd"

mkdir "$work"/{initramfs,initramfs/{host,modules}}
cp "$NFS_SYSTEM/bin/busybox" "$work/initramfs"
count=100
while read -r _ module _; do
  cp "$module" "$work/initramfs/modules/$((count++)).ko"
done < <(PATH=$PATH:/usr/sbin modprobe --dirname "$NFS_SYSTEM" --set-version "$release" \
  --show-depends --all virtio_pci 9pnet_virtio 9p veth nfsd nfsv3 nfsv4 |
  awk '$1 == "insmod" && !seen[$2]++')
cat >"$work/initramfs/init" <<'INIT'
#!/busybox sh
for module in /modules/*.ko; do /busybox insmod "$module"; done
/busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
/busybox mount -t proc proc /host/proc
/busybox mount -t sysfs sysfs /host/sys
/busybox mount -t devtmpfs dev /host/dev
/busybox mkdir /host/dev/shm /host/dev/pts
/busybox ln -s /proc/self/fd /host/dev/fd
/busybox mount -t devpts pts /host/dev/pts
/busybox mount -t tmpfs shm /host/dev/shm
/busybox mount -t tmpfs tmp /host/var/tmp
/busybox cp /command /host/dev/shm
exec /busybox switch_root /host /bin/bash /dev/shm/command
INIT
chmod +x "$work/initramfs/init"
{
  TMPDIR=/var/tmp bash -c 'export -p'
  printf 'cd %q &&' "$PWD"
  printf ' %q' "$@"
  printf ' </dev/null 2>&1 | cat\n'
  # shellcheck disable=SC2016 # The virtual machine expands it.
  echo 'echo "${PIPESTATUS[0]}" >/dev/ttyS1; echo o >/proc/sysrq-trigger; sleep 60'
} >"$work/initramfs/command"
(cd "$work/initramfs" && find . | cpio --quiet --create --format=newc) >"$work/initramfs.cpio"

qemu-system-x86_64 -accel "${QEMU_ACCEL:-tcg}" -cpu max -smp 2 -m 6G -nodefaults \
  -display none -no-reboot -serial stdio -serial "file:$work/status" \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
  -kernel "${kernels[0]}" -initrd "$work/initramfs.cpio" \
  -append 'console=ttyS0 loglevel=1 panic=-1 mitigations=off no_timer_check' </dev/null
[[ $(tr -d '\r' <"$work/status") == 0 ]]
