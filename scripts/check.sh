#!/usr/bin/env bash
# Lint, vet and tests. It installs what it needs, and starts no agent, guest or systemd manager.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

need tmux:tmux git:git gcc:gcc ssh:openssh-client dbus-daemon:dbus-daemon systemd-analyze:systemd shellcheck:shellcheck
# Installing this opens a port, so on a person's machine the --host tests skip without it.
[[ ! ${CI:-} ]] || need sshd:openssh-server
unpack prometheus usr/bin/promtool
lint=v2.12.2
[[ -x $tools/lint-$lint/golangci-lint ]] || GOBIN=$tools/lint-$lint go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$lint"
newest=
if command -v micromamba >/dev/null; then
	newest=$(forge tmux)
	PATH=$PATH:$(forge ntfy)
fi

go mod tidy -diff
shellcheck -x scripts/*.sh .ci/run
# A cache that other checkouts share would report their files.
GOLANGCI_LINT_CACHE=$PWD/bin/lint-cache "$tools/lint-$lint/golangci-lint" run ./...
go vet ./...
GOOS=darwin GOARCH=arm64 go vet ./...
tmux -V
go test -race -count=1 -timeout 30m -parallel 6 ./...

if [[ $newest ]]; then
	# Only tmux is taken from there, not the libraries' own programs.
	mkdir -p "$tools/newest" && ln -sf "$newest/tmux" "$tools/newest/tmux"
	export PATH=$tools/newest:$PATH
	tmux -V
	mapfile -t users < <(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/internal\/test\/testenv/ { print $1 }')
	go test -race -count=1 -timeout 30m -parallel 6 "${users[@]}"
else
	echo "no micromamba: skipped the real ntfy server, and the newest tmux"
fi
