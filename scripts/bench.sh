#!/usr/bin/env bash
# Prints each speed figure beside its floor, and then the yield of a night. It runs on Linux.
# scripts/bench.sh PATTERN          runs only the benchmarks whose names match.
# scripts/bench.sh Yield [NIGHTS]   plays only the nights, 5 in each arrangement by default.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need tmux:tmux git:git /usr/bin/time:time
if [[ ${1:-} != Yield ]]; then
	go test -p 1 -run '^$' -bench "${1:-.}" -benchtime 2s -timeout 0 ./internal/test/speed ./cmd/practice-watch ./internal/inbox/doorbell
fi
if [[ ${1:-Yield} == Yield ]]; then
	# With no package named, go test shows the table.
	go test -C internal/test/yield -run '^TestYield$' -timeout 0 -nights "${2:-5}"
fi
