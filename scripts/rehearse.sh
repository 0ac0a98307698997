#!/usr/bin/env bash
# Plays a night with each real agent, a mock model and the real systemd timer, in a QEMU guest
# with no network device. It needs root, Debian on x86-64 and micromamba, and is no part of CI.
# scripts/rehearse.sh [AGENT…] leaves its logs, screens and records in bin/rehearsal/AGENT.
set -euo pipefail
# shellcheck source=scripts/guest.sh
. "$(dirname "$0")/guest.sh"

(($#)) || set -- claude codex gemini opencode
for name; do
	[[ $name =~ ^(claude|codex|gemini|opencode)$ ]] || { echo "no agent is called $name" >&2 && exit 2; }
done
build_guest

failed=0
for name; do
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
	grep -q -e "--- PASS: TestNight/$name" "$share/log" || failed=1
done
exit $failed
