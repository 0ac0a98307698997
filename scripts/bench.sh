#!/usr/bin/env bash
# Prints each speed figure beside its floor, from one run. It takes about 8 minutes, on Linux.
# scripts/bench.sh PATTERN runs only the benchmarks whose names match.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need tmux:tmux git:git /usr/bin/time:time
go test -p 1 -run '^$' -bench "${1:-Pass|Run|Hook|Wake|Ring}" -benchtime 2s -timeout 60m ./internal/test/e2e ./cmd/practice-watch ./internal/inbox/doorbell
