#!/usr/bin/env bash
# Plays a night with each real agent, a mock model and the real systemd timer, in a QEMU guest
# with no network device. It needs root, Debian on x86-64 and micromamba, and is no part of CI.
# scripts/rehearse.sh [--latest] [STORY…] leaves its logs, screens and records in bin/rehearsal/STORY,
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

stories=(opencode codex-profile gemini pi copilot claude codex claude-manual claude-200k guide relay)
names=()
latest=false
for word; do
	if [[ $word == --latest ]]; then
		latest=true
	elif [[ $word != *" "* && " ${stories[*]} " == *" $word "* ]]; then
		names+=("$word")
	else
		echo "no story is called $word: want --latest, or some of ${stories[*]}" >&2
		exit 2
	fi
done
((${#names[@]})) || names=("${stories[@]}")
if $latest; then
	choose_latest
fi
build_guest

share=$PWD/bin/rehearsal
rm -rf "$share" && mkdir -p "$share/bin"
CGO_ENABLED=0 go build -o "$share/bin/" ./cmd/practice-watch
CGO_ENABLED=0 go test -c -tags guest -o "$share/bin/night" ./internal/test/realagents
cp "$(forge ntfy)/ntfy" "$share/bin/"
cp internal/test/realagents/job.sh "$share/job"
printf '%s\n' "${names[@]}" >"$share/stories"
echo "rehearsing; each story's log is $share/STORY/log"
boot_guest "$share"

failed=0
for name in "${names[@]}"; do
	log=$share/$name/log
	cat "$log" || cat "$share/log"
	if [[ -s $share/$name/unread ]]; then
		echo "$name: the watcher could not read these:"
		cat "$share/$name/unread"
	fi
	last=TestNight/$name
	[[ $name != guide ]] || last=TestGuide
	[[ $name != relay ]] || last=TestAfterReboot
	if ! grep -q -e "--- PASS: $last " "$log" || grep -q -e '--- FAIL' "$log"; then
		echo "$name: failed" >&2
		failed=1
	fi
done
exit $failed
