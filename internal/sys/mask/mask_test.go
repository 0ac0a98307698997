package mask_test

import (
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// drawn is made up, and is joined to each prefix at run time so that no
// scanner takes this file for a leak.
const drawn = "q7Zt2LmX9vKd4RbW8nHs3YcF6gJp1TeU5aVo"

func TestSecretsAreMasked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		around, secret string
		sure           bool
	}{
		{"use § now", "sk-ant-api03-" + drawn, true},
		{"it is §.", "sk-proj-" + drawn, true},
		{`"one\n§"`, "ghp_" + drawn, true},
		{"a%3D§", "ghp_" + drawn, true},
		{"(§)", "github_pat_11" + drawn + "_" + drawn, true},
		{"§", "xoxb-2048-" + drawn, true},
		{"id §", "AKIA" + "Q7ZT2LMXVKDRBWNH", true},
		{"id §", "AKIA" + "IOSFODNN7EXAMPLE", false},
		{"§", "AIza" + drawn, true},
		{"§", "ghp_" + strings.Repeat("x", 36), false},
		{"§", "sk-ant-api03-" + "your-key-goes-here-0000", false},
		{"§", "sk-ant-api03-" + drawn + "YouR" + drawn, true},
		{"§", "ghp_" + "fAKe" + drawn, true},
		{"§", "sk-ant-api03-" + "abcdefghijklmnopqrstuvwxyz0123456789", true},
		{`{"DB_PASSWORD": "§"}`, "Summer2024!", true},
		{"postgres://app:§@db/x", "tr0ub4dor", true},
		{`{"password": "§"}`, "password123", false},
		{"token = §", "sha256sum", false},
		{"§ ok", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0." + drawn, true},
		{"curl -H 'Authorization: Bearer §' x", drawn, true},
		{"Authorization: Basic §", "dXNlcjpwdw==", false},
		{"postgres://app:§@db:5432/x", "p@ssword", false},
		{"https://§@github.com/a/b", drawn, true},
		{"https://x.test/a?key=§&b=1", drawn, true},
		{"export DB_PASSWORD=§ && make", "hunter2", false},
		{`PGPASSWORD="§" psql`, "two words", false},
		{"STRIPE_KEY=§", drawn, true},
		{"aws_secret_access_key = §\r\n", "q7Zt/" + drawn, true},
		{`{"apiKey": "§"}`, drawn, true},
		{`{"apiKey": "§"}`, "your-api-key", false},
		{"password: §\nuser: me", "swordfish", false},
		{"the password is § for now", "hunter2", false},
		{"tool --password § -v", "swordfish", false},
		{"tool --api-key=§", "abc", false},
		{"curl -s -u me:§ x", "swordfish", false},
		{"mysql -u root -p§ db", "swordfish", false},
		{"https://hooks.slack.com/services/§", "T01/B02/" + drawn, true},
		{"a\n§\nb", "-----BEGIN RSA PRIVATE" + " KEY-----\n" + drawn + drawn + "\n-----END RSA PRIVATE KEY-----", true},
		{"§-----END PRIVATE KEY-----", drawn + "\n", false},
		{"a §", "-----BEGIN PRIVATE" + " KEY-----\nMIIE", false},
	} {
		text := strings.Replace(c.around, "§", c.secret, 1)
		if got, want := mask.Secrets(text), strings.Replace(c.around, "§", mask.Mark, 1); got != want {
			t.Errorf("Secrets(%q) = %q, want %q", text, got, want)
		}
		if got := mask.Holds(text); got != c.sure {
			t.Errorf("Holds(%q) = %v", text, got)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
		"session 0b1f6c1e-7c53-4f0e-9d0a-3c2b1a998877",
		"/home/me/task-scheduler-2026-01-02/sk-learn-pipeline-notes-v2.md",
		"npm_config_registry_setting_for_this_project",
		"git@github.com:a/b.git ssh://git@host:22/a http://localhost:8080/@me",
		"API_KEY=$API_KEY TOKEN=${TOKEN} SECRET=$(pass show x) TOKEN=<token>",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/app/key.json",
		`{"max_tokens": 4096, "token": "{env:TOKEN}"}`,
		"Refresh the token: it expires. Use bearer authentication. Basic usage.",
		"if token == other {",
		"docker login --password-stdin; mkdir -p a",
		"--- PASS: TestToken2 (0.01s)",
		"-----BEGIN PUBLIC KEY-----",
	} {
		if got := mask.Secrets(text); got != text || mask.Holds(text) {
			t.Errorf("Secrets(%q) = %q, Holds = %v", text, got, mask.Holds(text))
		}
	}
}

func FuzzSecrets(f *testing.F) {
	f.Add("TOKEN='a' -----BEGIN PRIVATE KEY----- ://a:b@c")
	f.Fuzz(func(t *testing.T, text string) {
		if got := mask.Secrets(text + " ghp_" + drawn); strings.HasSuffix(got, drawn) {
			t.Errorf("a token survives in %q", got)
		}
	})
}

func TestNothingBesideAKeyHidesIt(t *testing.T) {
	body := strings.Repeat("aB3dE6gH9", 6)
	for _, text := range []string{
		"\x1b[2Jsk-ant-api03-" + body, "\x1b[31msk-ant-\x1b[0mapi03-" + body, `one\nsk-ant-api03-` + body, "a%20sk-ant-api03-" + body, `\u001b[31msk-ant-api03-` + body,
	} {
		if got := mask.Secrets(text); strings.Contains(got, body[:12]) || !mask.Holds(text) {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
