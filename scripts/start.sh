#!/usr/bin/env bash
# scripts/start.sh AGENT [ARGS…]  builds practice-watch and starts a watched agent in the current folder.
# scripts/start.sh                has a stand-in agent finish a list of three tasks, in under a minute.
set -euo pipefail
here=$PWD
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need tmux:tmux git:git
echo "building bin/practice-watch"
CGO_ENABLED=0 go build -o bin/ ./cmd/practice-watch
export PATH=$PWD/bin:$PATH
if (($#)); then
	cd "$here"
	exec practice-watch start "$@"
fi

# The demo has its own tmux server and HOME, and none of your settings.
stage=$(mktemp -d /tmp/night.XXXXXX)
go build -o "$stage/" ./internal/test/fakeagent/fake-agent
unset TMUX TMUX_PANE "${!WATCH_@}" "${!XDG_@}" "${!GIT_@}"
export HOME=$stage XDG_RUNTIME_DIR=$stage CLAUDE_CONFIG_DIR=$stage/records REHEARSAL_DIR=$stage
export WATCH_TMUX_SOCKET=$stage/tmux.sock WATCH_AUTOSTART=0
t() { tmux -u -f /dev/null -S "$WATCH_TMUX_SOCKET" "$@"; }
trap 't kill-server 2>/dev/null; rm -rf "$stage"' EXIT
mkdir "$stage/shop"
cd "$stage/shop"

say() { printf '\n== %s\n' "$*"; }
run() { echo "\$ $1" && eval "$1" 2>&1; }

cat >TONIGHT.md <<'END'
- [ ] Add up the cart
- [ ] Take off the discount
- [ ] Print the receipt
END
cat >test.sh <<'END'
. ./cart.sh
expect() { [ "$($1)" = "$2" ] || { echo "FAIL: $1 gave $($1), want $2"; exit 1; }; }
if type total >/dev/null 2>&1; then expect 'total 30 70' 100; fi
if type discount >/dev/null 2>&1; then expect 'discount 200 10' 180; fi
if type receipt >/dev/null 2>&1; then expect 'receipt 180' 'Total: 180'; fi
END
touch cart.sh
git init -q -b main && git add .
GIT_COMMITTER_DATE=2025-01-01T12:00:00Z git -c user.name=Owner -c user.email=owner@example.com commit -qm "Begin the shop"

# The stand-in has no model: these are its four turns. The second gets the sum wrong.
cat >"$stage/opening.json" <<'END'
{"turns": [
  {"run": "echo 'total() { echo $(($1 + $2)); }' >>cart.sh", "reply": "The cart adds up.\n[practice-watch] done"},
  {"run": "echo 'discount() { echo $(($1 - $2)); }' >>cart.sh", "reply": "All tests pass.\n[practice-watch] done"},
  {"run": "sed -i.old 's|- $2|* (100 - $2) / 100|' cart.sh && rm cart.sh.old", "reply": "It is a percentage now.\n[practice-watch] done"},
  {"run": "echo 'receipt() { echo \"Total: $1\"; }' >>cart.sh", "reply": "The receipt prints.\n[practice-watch] done"}
]}
END
pane=$(t new-session -d -s shop -x 100 -y 40 -P -F '#{pane_id}' env "$stage/fake-agent")
for _ in {1..100}; do
	"$stage/fake-agent" cue "$pane" '{"say": "Ready."}' 2>/dev/null && break
	sleep 0.1
done

say "An agent runs in tmux. You give it a list and a check, and go to bed."
run "cat TONIGHT.md"
run "practice-watch on $pane --agent claude --tasks TONIGHT.md --check 'sh test.sh'"
run "practice-watch run"

say "Its second \"done\" was false. This is what was said:"
"$stage/fake-agent" story "$pane" | sed -n '/All tests pass/,/percentage/p' | grep '[^ ]' | fold -s -w 100 | sed 's/^/   | /'

say "In the morning:"
run "cat TONIGHT.md"
run "practice-watch report"
