# Sourced by rehearse.sh: builds and boots the guest that real agents run in.
# shellcheck shell=bash
# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

packages=systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,linux-image-amd64,tmux,git,ripgrep,procps,ca-certificates,ncurses-term,tzdata
releases=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 @earendil-works/pi-coding-agent@1.11.0 @github/copilot@1.0.102)
guest=$tools/guest
root=$guest/root
image=$guest/disk-$(cat internal/test/realagents/rehearsal.service scripts/guest.sh | cksum | cut -d' ' -f1).img

# build_guest makes the disk, once for each version of this recipe. It needs root.
build_guest() {
	need qemu-system-x86_64:qemu-system-x86 debootstrap:debootstrap mke2fs:e2fsprogs
	[[ ! -f $image ]] || return 0
	if [[ ! -e $root/vmlinuz || -d $root/debootstrap ]]; then
		rm -rf --one-file-system "$root"
		mkdir -p "$guest"
		debootstrap --variant=minbase --include="$packages" bookworm "$root" >"$guest/debootstrap.log"
	fi
	[[ -d $root/opt/node ]] || micromamba create -q -y -p "$root/opt/node" --relocate-prefix /opt/node --override-channels -c conda-forge nodejs=24

	# An install script may start its agent, so none runs here. All that two of them do is these links.
	PATH=$root/opt/node/bin:$PATH npm install --global --silent --ignore-scripts --prefix "$root/usr/local" "${releases[@]}"
	local modules=$root/usr/local/lib/node_modules
	ln -f "$modules"/@anthropic-ai/claude-code/{node_modules/@anthropic-ai/claude-code-linux-x64/claude,bin/claude.exe}
	ln -f "$modules"/opencode-ai/{node_modules/opencode-linux-x64/bin/opencode,bin/opencode.exe}
	ln -sf /opt/node/bin/node "$root/usr/local/bin/"

	echo guest >"$root/etc/hostname"
	echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
	: >"$root/etc/resolv.conf"
	echo 'share /mnt/share 9p trans=virtio,version=9p2000.L,msize=1048576 0 0' >"$root/etc/fstab"
	mkdir -p "$root/mnt/share"
	cp internal/test/realagents/rehearsal.service "$root/etc/systemd/system/"
	ln -sf ../rehearsal.service "$root/etc/systemd/system/multi-user.target.wants/"

	rm -f "$guest"/disk-*.img
	mke2fs -q -t ext4 -d "$root" "$image.new" 6G
	mv "$image.new" "$image"
}

# boot_guest SHARE runs SHARE/job as root, at each boot of a guest that has no network device and sees
# nothing of this machine but SHARE. What it writes to its disk outlasts a reboot, and goes with the power.
boot_guest() {
	chmod -R a+rwX "$1"
	# The lock keeps it to one guest at a time. The processor and the kernel do without what is slow to emulate.
	flock "$guest/lock" timeout 3h qemu-system-x86_64 -nodefaults -nic none -display none -sandbox on \
		-accel tcg -cpu max,la57=off,erms=off,smap=off,smep=off -smp 2 -m 8G \
		-kernel "$root/vmlinuz" -initrd "$root/initrd.img" \
		-append 'root=/dev/vda rw console=ttyS0 quiet mitigations=off norandmaps tsc=reliable clocksource=tsc init_on_alloc=0 apparmor=0 audit=0 practice-watch.guest' \
		-drive "file=$image,format=raw,if=virtio,snapshot=on" \
		-virtfs "local,path=$1,mount_tag=share,security_model=mapped-xattr" \
		-serial "file:$1/console"
}
