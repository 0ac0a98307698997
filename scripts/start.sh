#!/usr/bin/env bash
# scripts/start.sh AGENT [ARGS…]  builds practice-watch and starts a watched agent in the current folder.
# scripts/start.sh                plays a one-minute night against a rehearsal agent.
set -euo pipefail
here=$PWD
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need tmux:tmux
echo "building bin/practice-watch"
CGO_ENABLED=0 go build -o bin/ ./cmd/practice-watch
export PATH=$PWD/bin:$PATH
if (($#)); then
	cd "$here"
	exec practice-watch start "$@"
fi

# The rehearsal has its own tmux server and HOME, and none of your settings.
stage=$(mktemp -d /tmp/night.XXXXXX)
go build -o "$stage/" ./internal/test/fakeagent/fake-agent
unset TMUX TMUX_PANE "${!WATCH_@}" "${!XDG_@}"
export HOME=$stage XDG_RUNTIME_DIR=$stage CLAUDE_CONFIG_DIR=$stage/records REHEARSAL_DIR=$stage
export WATCH_TMUX_SOCKET=$stage/tmux.sock WATCH_AUTOSTART=0 WATCH_QUIET_MIN=0.1
t() { tmux -u -f /dev/null -S "$WATCH_TMUX_SOCKET" "$@"; }
trap 't kill-server 2>/dev/null; rm -rf "$stage"' EXIT
mkdir "$stage/shop"
cd "$stage/shop"

say() { printf '\n== %s\n' "$*"; }
run() { echo "\$ practice-watch $*" && practice-watch "$@" 2>&1; }
cue() { "$stage/fake-agent" cue "$1" "$2"; }
show() { sleep 1 && t capture-pane -p -t "$1" | grep . | tail -n "$2" | sed 's/^/   | /' && sleep 4; }

pane=$(t new-session -d -x 76 -y 40 -P -F '#{pane_id}' env "$stage/fake-agent")
for _ in {1..100}; do
	cue "$pane" '{"say": "The parser is half done. Shall I go on?"}' 2>/dev/null && break
	sleep 0.1
done
say "An agent stops to ask. You put it on the watch and go to bed. Tonight the quiet time is 6 seconds."
run on "$pane" --agent claude
run pass --apply
show "$pane" 5

say "The quiet time passes, so the next pass nudges it."
sleep 2
run pass --apply
show "$pane" 16

say "It opens a permission dialog. Nothing is typed, and you get one alert."
cue "$pane" '{"scene": "dialog", "text": "rm -rf build"}'
run pass --apply
run pass --apply
show "$pane" 8

say "You answer it. Later its context fills up, so it is asked for a handoff."
cue "$pane" '{"scene": "idle"}'
cue "$pane" '{"context": 180000, "obliging": true, "say": "The parser is done."}'
run pass --apply
show "$pane" 12

say "The next pass opens a fresh session, and gives it the handoff."
run pass --apply
show "$(t list-panes -a -f '#{@watch}' -F '#{pane_id}')" 8

say "In the morning:"
run report
