package mask_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Each form is a file's name, a space, and its content with § for the key.
var keyForms = []string{
	`a.toml args = ["-y", "server", "--api-key", "§"]`,
	"a.toml args = [\n  '--token', # mine\n  '§',\n]",
	`a.toml args = ["server", "§"]`,
	`a.toml args = ["-k", "§"]`,
	`a.toml http_headers = { "X-Custom" = "§" }`,
	"a.toml x = '''\n§'''",
	"a.toml # old one: §",
	`a.json {"env": {"UNHEARD_OF": "§"}}`,
	`a.json {"env": {"SESSION_TOKEN": "§"}}`,
	`a.json {"env": {"SLACK_SESSION": "§"}}`,
	`a.json {"env": {"WOLFRAM_APP_ID_KEY": "§"}}`,
	`a.json {"headers": [{"name": "X-Auth", "value": "§"}]}`,
	`a.json {"env": {"HEADERS": "{\"Authorization\": \"Bearer §\"}"}}`,
	`a.json {"url": "https://x.test/s/§/mcp"}`,
	`a.json {"url": "https://x.test/?profile=a&id=§"}`,
	`a.json {"url": "https://§@x.test/1"}`,
	`a.json {"url": "https://me:§@github.com/a/b"}`,
	`a.json {"apiKeyHelper": "echo §"}`,
	`a.json {"command": "/usr/bin/notify §"}`,
	`a.json {"permissions": {"allow": ["Bash(curl -u §: x)"]}}`,
	`a.jsonc {/* "x": "§" */}`,
	`a.json {"broken": "§`,
	`a.sh API_KEY="${API_KEY:-§}"`,
	`a.sh curl -fsS https://ping.test/§`,
	`a.sh curl -F "user=§" x`,
	`a.sh notify §`,
	`a.py tok = os.getenv("API_TOKEN", "§")`,
	`a.js const client = new Client('§')`,
	`a.yaml service: §`,
	"a.md Use the API key `§` for staging.",
	"a.md Token for staging:\n\n```\n§\n```",
	"a.md ```sh\nexport SERVICE=§\n```",
	"a.md curl https://api.test/v1/§/send",
	"a.md | key | § |",
}

func TestFilesThatCouldHoldAKey(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(5, 6))
	const tries = 20
	missed, all := 0, 0
	for _, form := range keyForms {
		name, content, _ := strings.Cut(form, " ")
		for kind, key := range []func() string{
			func() string { return draw(r, hex, 32) },
			func() string { return draw(r, base62, 24) },
			func() string { return draw(r, base62+"+/", 40) },
			func() string { return draw(r, base62+"-_", 43) },
			func() string { return draw(r, base62[26:], 32) },
			func() string {
				return strings.Join([]string{draw(r, hex, 8), draw(r, hex, 4), draw(r, hex, 4), draw(r, hex, 4), draw(r, hex, 12)}, "-")
			},
		} {
			misses := 0
			for range tries {
				if !mask.FileHolds(name, []byte(strings.Replace(content, "§", key(), 1))) {
					misses++
				}
			}
			// A drawn key can look like words by chance, but no form may be a blind spot.
			if misses > 1 {
				t.Errorf("%s: %d keys of kind %d were missed", form, misses, kind)
			}
			missed, all = missed+misses, all+tries
		}
	}
	if t.Logf("missed %d of %d", missed, all); missed*500 > all {
		t.Error("more than 1 in 500 were missed")
	}
}

func TestPasswordsThatPeopleChose(t *testing.T) {
	t.Parallel()
	for _, form := range []string{
		`a.json {"env": {"DB_PASSWORD": "swordfish"}}`,
		`a.json {"env": {"DB_PASS": "correct horse battery"}}`,
		`a.json {"env": {"DB_PASSWORD": "$ummer-rain"}}`,
		`a.json {"env": {"MYSQL_PWD": 83920174}}`,
		`a.json {"api\u004bey": "lighthouse"}`,
		`a.json {"env": {"DSN": "Server=db;User Id=sa;Pwd=swordfish;"}}`,
		`a.toml args = ["--password", "hunter2"]`,
		`a.toml args = ["postgres://app:swordfish@db/x"]`,
		`a.toml args = ["--user", "me:Tr0ub4dor&3"]`,
		"a.sh PGPASSWORD=swordfish psql",
		"a.sh mysql -u root -pswordfish",
		"a.sh sshpass -p swordfish ssh host",
		"a.md The staging password is Tr0ub4dor!x",
	} {
		if name, content, _ := strings.Cut(form, " "); !mask.FileHolds(name, []byte(content)) {
			t.Errorf("missed %s", form)
		}
	}
}

func TestOrdinaryFiles(t *testing.T) {
	t.Parallel()
	const commit, id = "9fceb02d0ae598e95dc970b74767f19372d61af8", "0b1f6c1e-7c53-4f0e-9d0a-3c2b1a998877"
	for _, form := range []string{
		`a.json {"env": {"GITHUB_TOKEN": "${GITHUB_TOKEN}", "MAX_THINKING_TOKENS": "31999", "A_KEY": "$A_KEY"}}`,
		`a.json {"model": "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "key": "ctrl+shift+k", "auth": "oauth-personal"}`,
		`a.json {"apiKey": "{env:X}", "x": {"apiKey": "ollama"}, "forceLoginOrgUUID": "` + id + `"}`,
		`a.json {"apiKeyHelper": "pass show anthropic", "deny": ["Read(./secrets/**)", "Read(**/*.key)"]}`,
		`a.toml env_key = "OPENAI_API_KEY"` + "\n[projects.\"/tmp/" + id + "\"]\ntrusted_hash = \"sha256:" + commit + `"`,
		`a.toml args = ["--from", "git+https://github.com/a/b@` + commit + `"]`,
		"a.sh TOKEN=$(pass show x); curl -H \"Authorization: Bearer $TOKEN\"",
		"a.py token = convertBase64ToUint8Array(password)",
		"a.md Fixed in " + commit + ". Set API_KEY=your-key-here.",
	} {
		name, content, _ := strings.Cut(form, " ")
		if keys := mask.FileKeys(name, []byte(content)); len(keys) > 0 {
			t.Errorf("%q in %s", keys, form)
		}
	}
}
