#!/usr/bin/env bash
# The chaos night: 20 panes, 1,000 seeded events. See docs/testing/chaos.md.
set -eu
seed=${1:-1}
case $seed in
*[!0-9]* | 0*)
	echo "usage: scripts/soak.sh [SEED], where SEED is a whole number from 1 up" >&2
	exit 2
	;;
esac
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need tmux:tmux
logs=$(mktemp -d)
if go test ./internal/test/chaos -count=1 -timeout=60m -v -run '^TestFullNight$' -seed="$seed" -keep="$logs"; then
	rmdir "$logs"
else
	echo "the logs are in $logs" >&2
	exit 1
fi
