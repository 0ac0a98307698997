#!/usr/bin/env bash
# Plays a night with each real agent, a mock model and the real systemd timer, in a QEMU guest
# with no network device. It needs root, Debian on x86-64 and micromamba, and is no part of CI.
# scripts/rehearse.sh [--latest] [AGENT…] leaves its logs, screens and records in bin/rehearsal/AGENT,
# and prints each screen and record type that the watcher could not read.
# --latest takes the newest release of each agent, in place of those that guest.sh names.
set -euo pipefail
# shellcheck source=scripts/guest.sh
. "$(dirname "$0")/guest.sh"

# choose_latest points the recipe at the newest releases. Other releases get another disk.
choose_latest() {
	[[ -x $root/opt/node/bin/npm ]] || build_guest
	local release version newest=()
	for release in "${releases[@]}"; do
		version=$(PATH=$root/opt/node/bin:$PATH npm view "${release%@*}" version)
		newest+=("${release%@*}@$version")
	done
	printf 'newest: %s\n' "${newest[@]}"
	[[ ${newest[*]} == "${releases[*]}" ]] || image=${image%.img}-$(cksum <<<"${newest[*]}" | cut -d' ' -f1).img
	releases=("${newest[@]}")
}

agents=(claude codex gemini opencode pi copilot)
names=()
latest=false
for word; do
	if [[ $word == --latest ]]; then
		latest=true
	elif [[ $word != *" "* && " ${agents[*]} " == *" $word "* ]]; then
		names+=("$word")
	else
		echo "no agent is called $word: want --latest, or some of ${agents[*]}" >&2
		exit 2
	fi
done
((${#names[@]})) || names=("${agents[@]}")
if $latest; then
	choose_latest
fi
build_guest

failed=0
for name in "${names[@]}"; do
	share=$PWD/bin/rehearsal/$name
	rm -rf "$share" && mkdir -p "$share/bin"
	CGO_ENABLED=0 go build -o "$share/bin/" ./cmd/practice-watch
	CGO_ENABLED=0 go test -c -tags guest -o "$share/bin/night" ./internal/test/realagents
	cat >"$share/job" <<-EOF
		mkdir bin && cp /mnt/share/bin/* bin/
		PATH=\$HOME/bin:\$PATH night -test.v -test.run '^TestNight\$/^$name\$'
	EOF
	echo "$name: rehearsing; the log is $share/log"
	boot_guest "$share"
	cat "$share/log"
	if [[ -s $share/results/unread ]]; then
		echo "$name: the watcher could not read these:"
		cat "$share/results/unread"
	fi
	grep -q -e "--- PASS: TestNight/$name" "$share/log" || failed=1
done
exit $failed
