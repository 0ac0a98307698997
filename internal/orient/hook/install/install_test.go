package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
)

const program = "/opt/my tools/practice-watch"

func target(t *testing.T, name string) Target {
	t.Helper()
	target, err := Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func settingsOf(name string) settings {
	target, _ := Named(name)
	return target.format.(settings)
}

func applied(t *testing.T) func(Change, error) Change {
	return func(change Change, err error) Change {
		t.Helper()
		if err == nil {
			err = change.Apply()
		}
		if err != nil {
			t.Fatal(err)
		}
		return change
	}
}

var files = []string{
	"{}\n",
	"{\n  \"z\": 1.50,\n  \"a\": \"\\u00e9<\"\n}\n",
	"\ufeff{\r\n\t\"model\": \"x\"\r\n}",
	`{"a":[1,2],"hooks":{"SessionEnd":[{"hooks":[{"command":"practice-watch hook stop && mine"}]}],"Other":[]}}`,
	"{\n    \"hooks\": {\n        \"SessionStart\": [\n            {\"hooks\": []}\n        ]\n    },\n    \"last\": true\n}\n",
	`{"hooks": 1, "hooks": {"Other": [7, null, {"hooks": {}}]}}`,
	"// top\n{\n  /* a */ \"a\": 1 // why\n  // more\n}\n// end\n",
	"{\n  \"hooks\": {\n    // none yet\n  }\n}\n",
}

func TestUninstallGivesBackEveryByte(t *testing.T) {
	for _, s := range []settings{settingsOf("claude"), settingsOf("codex"), settingsOf("gemini")} {
		for _, file := range files {
			if strings.Contains(file, "//") && !s.setup.Comments {
				continue
			}
			with, err := s.install([]byte(file), program, false)
			have, _ := s.installed(with)
			if err != nil || !slices.Equal(have, target(t, string(s.agent)).Hooks) {
				t.Fatalf("%q: %v: installed %v in\n%s", file, err, have, with)
			}
			if again, _ := s.install(bytes.Clone(with), program, false); !bytes.Equal(again, with) {
				t.Errorf("a second install gives\n%s", again)
			}
			if strings.Contains(file, "\r\n") && (bytes.Count(with, []byte("\n")) != bytes.Count(with, []byte("\r\n")) || bytes.Contains(with, []byte("  "))) {
				t.Errorf("line ends or indents are mixed in %q", with)
			}
			if without, err := s.uninstall(with); err != nil || string(without) != file {
				t.Errorf("%v: got\n%q, want\n%q", err, without, file)
			}
		}
	}
}

func TestAMovedProgramIsFollowedAndNeighboursStay(t *testing.T) {
	t.Setenv("HOME", "/home/a")
	const mine = `{"type": "command", "command": "mine"}`
	file := `{"hooks": {"Stop": [{"hooks": [{"command": "/old/practice-watch hook stop", "timeout": 9}, ` + mine + `]}]}}`
	with, _ := settingsOf("claude").install([]byte(file), "/home/a/my bin/practice-watch", false)
	if !bytes.Contains(with, []byte(`[{"command": "~/'my bin/practice-watch' hook stop", "timeout": 9}, `+mine)) || bytes.Count(with, []byte("hook stop")) != 1 {
		t.Errorf("%s", with)
	}
	if without, _ := settingsOf("claude").uninstall(with); string(without) != `{"hooks": {"Stop": [{"hooks": [ `+mine+`]}]}}` {
		t.Errorf("%s", without)
	}
}

func TestRefusals(t *testing.T) {
	for file, want := range map[string]string{
		"{\n\"a\": ":                   "not valid JSON: line 2",
		"{\n\"a\": [1,\n]}":            "line 2: a comma after",
		"{} // c\n":                    "comments",
		"[]":                           "want a JSON object",
		`{"hooks": []}`:                `want an object for "hooks"`,
		`{"hooks": {"Stop": {}}}`:      `want a list for "hooks.Stop"`,
		"\xff\xfe{\x00}\x00":           "UTF-16",
		strings.Repeat("[", 2_000_000): "at most",
	} {
		if _, err := settingsOf("claude").install([]byte(file), program, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", file, err, want)
		}
	}
}

func TestWritesThroughLinksAndKeepsTheMode(t *testing.T) {
	home := gittest.Home(t)
	gittest.Sh(t, home, `mkdir -p .claude dots/codex; echo '{}' >dots/a.json; chmod 664 dots/a.json; ln -s ../dots/a.json .claude/settings.json
		ln -s dots/codex .codex; ln -s ../absent.json .codex/hooks.json`)
	for _, target := range Targets() {
		if missing, err := target.Missing(); err != nil || !slices.Equal(missing, target.Hooks) {
			t.Errorf("%s at first lacks %v: %v", target.Agent, missing, err)
		}
		applied(t)(target.Install(program))
		if missing, err := target.Missing(); err != nil || len(missing) > 0 || !applied(t)(target.Install(program)).None() {
			t.Errorf("%s still lacks %v, or changed again: %v", target.Agent, missing, err)
		}
	}
	gittest.Sh(t, home, `test -L .claude/settings.json; test -L .codex/hooks.json; grep -q 'hook stop' dots/a.json; grep -q 'hook stop' dots/absent.json
		ls -l dots/a.json | grep -q '^-rw-rw-r--'; chmod 444 dots/a.json`)
	if change, err := target(t, "claude").Uninstall(); err != nil || change.Apply() == nil {
		t.Errorf("a read-only file was replaced, or not read: %v", err)
	}
	opencode := target(t, "opencode")
	applied(t)(opencode.Uninstall())
	gittest.Sh(t, filepath.Dir(opencode.Path), "test ! -e practice-watch.js; echo mine >practice-watch.js")
	if _, err := opencode.Uninstall(); err == nil {
		t.Error("somebody else's plugin would be removed")
	}
}

func TestGeminiIsNotBlockedByAMissingProgram(t *testing.T) {
	gittest.Sh(t, t.TempDir(), settingsOf("gemini").command("/missing/practice-watch", "prompt"))
}

func TestThePluginUnderNode(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("needs node")
	}
	home := gittest.Home(t)
	echo := "#!/bin/sh\n{ echo $2 `cat`; } >>~/calls; echo '{\"hookSpecificOutput\":{\"additionalContext\":\"'$2'\"}}'\n"
	if err := os.WriteFile(home+"/practice-watch", []byte(echo), 0o700); err != nil {
		t.Fatal(err)
	}
	opencode := target(t, "opencode")
	applied(t)(opencode.Install(home + "/practice-watch"))
	got := gittest.Sh(t, home, "cp "+opencode.Path+` plugin.mjs; node --input-type=module -e '
		import { PracticeWatch } from "./plugin.mjs"
		const get = async ({ path }) => ({ data: { parentID: path.id === "child" ? "s" : undefined } })
		const hooks = await PracticeWatch({ client: { session: { get } }, directory: "/d" })
		for (const sessionID of ["s", "child", "s"]) {
			const parts = [{ id: "prt_1" }], result = { output: "ok" }
			await hooks["chat.message"]({ sessionID }, { message: { id: "m" }, parts })
			if (parts[1]?.text === "prompt") await hooks.event({ event: { type: "session.compacted", properties: { sessionID } } })
			await hooks["tool.execute.after"]({ sessionID }, result)
			console.log(JSON.stringify([parts[1], result.output]))
		}'; grep -c compact calls; tail -n 1 calls`)
	want := `[{"id":"prt_1w","sessionID":"s","messageID":"m","type":"text","text":"session-start\n\nprompt","synthetic":true},"ok\n\ntool"]
[null,"ok"]
[{"id":"prt_1w","sessionID":"s","messageID":"m","type":"text","text":"prompt","synthetic":true},"ok\n\nsession-start\n\ntool"]
1
session-end {"session_id":"s","cwd":"/d"}`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func FuzzEditsKeepAFileValid(f *testing.F) {
	for _, file := range files {
		f.Add(file)
	}
	f.Add(`{"hooks":{"X":[{"hooks":[1 /*a*/, // b` + "\n" + `{"command":"practice-watch hook stop"}]}]}}`)
	s := settingsOf("gemini")
	f.Fuzz(func(t *testing.T, file string) {
		with, err := s.install([]byte(file), program, false)
		if err != nil {
			return
		}
		without, err := s.uninstall(bytes.Clone(with))
		if err != nil {
			t.Fatalf("%v in\n%s", err, with)
		}
		if have, err := s.installed(without); err != nil || len(have) > 0 {
			t.Fatalf("%v, %v in\n%s", have, err, without)
		}
		if plain, _ := hujson.Standardize(bytes.TrimPrefix(without, []byte("\ufeff"))); !json.Valid(plain) {
			t.Fatalf("%s", without)
		}
	})
}

func TestTheFirstReleasesInstallIsUpgraded(t *testing.T) {
	home := gittest.Home(t)
	for name, lacks := range map[string]string{"claude": "[permission]", "codex": "[permission]", "gemini": "[]", "opencode": "[stop permission]"} {
		target := target(t, name)
		fresh, _ := target.Install(home + "/bin/practice-watch")
		old, err := os.ReadFile("testdata/first-release/" + name)
		applied(t)(Change{Path: target.Path, After: old}, err)
		if missing, _ := target.Missing(); fmt.Sprint(missing) != lacks {
			t.Errorf("%s lacks %v", name, missing)
		}
		if upgraded := applied(t)(target.Install(home + "/bin/practice-watch")); !bytes.Equal(upgraded.After, fresh.After) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, upgraded.After, fresh.After)
		}
	}
}
