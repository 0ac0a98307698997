#!/usr/bin/env bash
# Builds the packages and tries them as a user would. docs/reference/install.md says what it needs.
#
#   scripts/package.sh [build] [archives] [deb] [go-install]    all four by default
#   scripts/package.sh notices                                  GoReleaser runs this one
set -euo pipefail
cd "$(dirname "$0")/.."

repo=$PWD
arch=$(go env GOARCH)
work=$(mktemp -d)
installed=

die() {
	echo "package.sh: $*" >&2
	exit 1
}

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# as_user runs a command with a throw-away HOME, and nothing that leads to a real tmux or bus.
as_user() {
	env -i HOME="$work" PATH=/usr/bin:/bin SHELL=/bin/sh TERM=xterm LANG=C.UTF-8 TMUX_TMPDIR="$work" XDG_RUNTIME_DIR="$work" \
		DBUS_SYSTEM_BUS_ADDRESS="unix:path=$work/no-bus" REHEARSAL_DIR="$work" CLAUDE_CONFIG_DIR="$work/.claude" \
		WATCH_AUTOSTART=0 WATCH_TMUX_SOCKET="$work/tmux.sock" "$@"
}

private_tmux() { as_user tmux -u -f /dev/null -S "$work/tmux.sock" "$@"; }

clean_up() {
	if [ -S "$work/tmux.sock" ]; then private_tmux kill-server || true; fi
	if [ -n "$installed" ]; then as_root dpkg --purge practice-watch; fi
	rm -rf "$work"
}
trap clean_up EXIT

# says TEXT COMMAND... wants the command to succeed and to print the text.
says() {
	local out
	out=$("${@:2}") || die "failed: ${*:2}"$'\n'"$out"
	[[ $out == *"$1"* ]] || die "no \"$1\" from: ${*:2}"$'\n'"$out"
}

eventually() {
	for _ in $(seq 300); do
		if ("$@") >/dev/null 2>&1; then return; fi
		sleep 0.2
	done
	"$@"
}

snapshot_version() { sed 's/.*"version":"\([^"]*\)".*/v\1/' dist/metadata.json; }

build() { nice goreleaser release --snapshot --clean --parallelism 2; }

# notices gathers the licences of Go and of each module that a release links in.
# A package may have its own, so each folder from it up to its module is looked at.
notices() {
	local os cpu module root dir
	mkdir -p bin/share
	{
		for os in linux darwin; do
			for cpu in amd64 arm64; do
				CGO_ENABLED=0 GOOS=$os GOARCH=$cpu go list -deps \
					-f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./cmd/practice-watch
			done
		done
		echo "$(go env GOVERSION)|$(go env GOROOT)|$(go env GOROOT)"
	} >"$work/linked"
	while IFS='|' read -r module root dir; do
		[ -n "$(licences_in "$root")" ] || die "$module has no licence file in $root"
		while [[ $dir == "$root"* ]]; do
			licences_in "$dir" | while read -r file; do echo "$module${file#"$root"}|$file"; done
			dir=${dir%/*}
		done
	done < <(sort -u "$work/linked") | LC_ALL=C sort -u >"$work/licences"
	while IFS='|' read -r module file; do
		printf '==== %s ====\n\n%s\n\n' "$module" "$(cat "$file")"
	done <"$work/licences" >bin/share/THIRD-PARTY-NOTICES
}

licences_in() { find -H "$1" -maxdepth 1 -type f ! -name '*.go' \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname patents \); }

check_archives() {
	(cd dist && sha256sum --check --quiet checksums.txt)
	local target dir file
	for target in {linux,darwin}_{amd64,arm64}; do
		tar -xzf dist/practice-watch_*_"$target".tar.gz -C "$work"
		dir=$(echo "$work"/practice-watch_*_"$target")
		for file in LICENSE THIRD-PARTY-NOTICES README.md docs/reference/install.md man/practice-watch.1.gz completions/{practice-watch.{bash,fish},_practice-watch}; do
			[ -s "$dir/$file" ] || die "the $target archive lacks $file"
		done
		go version -m "$dir/practice-watch" >"$work/built"
		for file in CGO_ENABLED=0 "GOOS=${target%_*}" "GOARCH=${target#*_}"; do says "$file" cat "$work/built"; done
		awk '$1 == "dep" { print $2 "@" $3 }' "$work/built" | while read -r file; do
			grep -qF "==== $file/" "$dir/THIRD-PARTY-NOTICES" || die "the $target archive lacks the licence of $file"
		done
		if grep -q md2man "$work/built"; then die "the $target binary carries the man page generator"; fi
	done
	dir=$(echo "$work"/practice-watch_*_linux_"$arch")
	if readelf -l "$dir/practice-watch" | grep INTERP; then die "the Linux binary is not static"; fi
	says "$(snapshot_version)" as_user "$dir/practice-watch" --version
	echo "ok: the four archives"
}

# open_agent CUE prints the pane of a watched rehearsal agent that has played the cue.
open_agent() {
	local pane
	pane=$(private_tmux new-window -d -P -F '#{pane_id}' -c "$work" env "$work/fake-agent")
	eventually as_user "$work/fake-agent" cue "$pane" "$1" || return
	as_user practice-watch on "$pane" --agent claude >&2 && echo "$pane"
}

check_night() {
	local idle asking
	mkdir -p "$work/.config"
	cat >"$work/.config/practice-watch.env" <<-'END'
		WATCH_QUIET_MIN=0
		WATCH_ALERT_CMD=echo "$1" >>"$HOME/alerts"
	END
	idle=$(open_agent '{"say": "The first part is finished."}')
	asking=$(open_agent '{"scene": "dialog", "text": "rm -r build"}')
	as_user practice-watch pass --apply
	says '[practice-watch]' grep '"what":"submitted"' "$work/${idle#%}.log"
	says '"what":"cued"' cat "$work/${asking#%}.log"
	if grep '"what":"received"' "$work/${asking#%}.log"; then die "the pane with the dialog was typed into"; fi
	says "$asking" cat "$work/alerts"
	as_user practice-watch doctor
}

# completes SHELL... starts an interactive shell in tmux, and presses Tab.
completes() {
	local pane
	pane=$(private_tmux new-window -d -P -F '#{pane_id}' env PS1='ready> ' "$@")
	eventually says 'ready>' private_tmux capture-pane -p -t "$pane"
	private_tmux send-keys -t "$pane" 'practice-watch doc' Tab
	eventually says 'practice-watch doctor' private_tmux capture-pane -p -t "$pane"
}

check_deb() {
	if [ -e /usr/bin/practice-watch ]; then die "practice-watch is installed here, and this check would remove it"; fi
	CGO_ENABLED=0 go build -trimpath -o "$work/fake-agent" ./internal/test/fakeagent/fake-agent
	installed=yes
	as_root dpkg --install dist/practice-watch_*_"$arch".deb
	says tmux dpkg-query --show --showformat "\${Depends}" practice-watch
	says "$(snapshot_version)" as_user practice-watch --version
	private_tmux new-session -d -x 120 -y 40 sleep 3600
	check_night

	says 'EXIT STATUS' as_user man practice-watch
	says --json as_user man practice-watch-doctor
	echo '. /usr/share/bash-completion/bash_completion; PS1="ready> "' >"$work/.bashrc"
	echo 'autoload -U compinit; compinit; PS1="ready> "' >"$work/.zshrc"
	completes bash -i
	completes zsh -i
	says doctor as_user fish -c 'complete -C "practice-watch doc"'

	dpkg --listfiles practice-watch | grep practice-watch >"$work/files"
	as_root dpkg --purge practice-watch
	installed=
	while read -r file; do [ ! -e "$file" ] || die "$file outlived the package"; done <"$work/files"
	echo "ok: the .deb"
}

# check_go_install installs what is committed. Git may use only file URLs, and
# the other modules come from this machine's cache, so it makes no request.
check_go_install() {
	local module commit
	module=$(go list -m)
	commit=$(git rev-parse HEAD)
	go list -deps ./cmd/practice-watch >/dev/null # fills that cache
	git clone --quiet --bare --no-tags "$repo" "$work/source.git"
	local install=(
		as_user env -C "$work" GOPRIVATE="$module" GIT_ALLOW_PROTOCOL=file GOPROXY="file://$(go env GOMODCACHE)/cache/download" GOSUMDB=off
		GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/source.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
		GOCACHE="$(go env GOCACHE)" GOFLAGS='-trimpath -modcacherw' CGO_ENABLED=0 "$(go env GOROOT)/bin/go" install
	)
	"${install[@]}" "$module/cmd/practice-watch@latest"
	says "-${commit:0:12}" as_user "$work/go/bin/practice-watch" --version
	git -C "$work/source.git" tag v0.99.0 "$commit"
	"${install[@]}" "$module/cmd/practice-watch@v0.99.0"
	says 'version v0.99.0' as_user "$work/go/bin/practice-watch" --version
	echo "ok: go install"
}

[ $# -gt 0 ] || set -- build archives deb go-install
for step; do
	case $step in
	build) build ;;
	notices) notices ;;
	archives) check_archives ;;
	deb) check_deb ;;
	go-install) check_go_install ;;
	*) die "no step is called \"$step\": want notices, build, archives, deb or go-install" ;;
	esac
done
