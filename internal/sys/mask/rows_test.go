package mask_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

const (
	base62 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	hex    = "0123456789abcdef"
)

func draw(r *rand.Rand, alphabet string, length int) string {
	key := make([]byte, length)
	for i := range key {
		key[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(key)
}

func TestWrappedKeyLeavesNoPart(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range [][2]string{
		{"ANTHROPIC_API_KEY=sk-ant-api03-", draw(r, base62+"-_", 95)},
		{"echo ghp_", draw(r, base62, 36)},
		{"tool --api-key ", draw(r, hex, 64)},
		{"curl -H Authorization: Bearer ", draw(r, base62, 70)},
	} {
		for _, frame := range [][2]string{{"", ""}, {"   ", ""}, {"│ ", " │"}, {"  ┃  ", "  \r"}} {
			for width := 24; width < 100; width += 9 {
				for shift := 0; shift < width; shift += 4 {
					line := strings.Repeat(".", shift) + " " + c[0] + c[1] + " ; end"
					var rows []string
					for part := range slices.Chunk([]byte(line), width) {
						rows = append(rows, frame[0]+string(part)+frame[1])
					}
					masked := mask.Rows(rows)
					if len(masked) != len(rows) {
						t.Fatalf("%q became %q", rows, masked)
					}
					for _, got := range []string{strings.Join(masked, "\n"), mask.Secrets(strings.Join(rows, "\n"))} {
						left := strings.NewReplacer(mask.Mark, "", ".", "", ";", "", " ", "", "\n", "", "\r", "", "│", "", "┃", "").Replace(got)
						left, ends := strings.CutSuffix(left, "end")
						if !ends || !strings.HasPrefix(strings.ReplaceAll(c[0], " ", ""), left) {
							t.Fatalf("%q became %q", rows, got)
						}
					}
				}
			}
		}
	}
}

func TestRowsAroundAKeyStay(t *testing.T) {
	t.Parallel()
	rule := strings.Repeat("─", 80)
	got := mask.Rows([]string{rule, "  GH_TOKEN=ghp_" + drawn, "  Publish the release", "", "  Proceed?"})
	if want := []string{rule, "  GH_TOKEN=" + mask.Mark, "  Publish the release", "", "  Proceed?"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestArgv(t *testing.T) {
	t.Parallel()
	key := draw(rand.New(rand.NewPCG(3, 4)), hex, 32)
	for _, line := range []string{
		"--api-key|§", "--api-key=§", "AZURE_OPENAI_KEY=§|agent", "UNHEARD_OF=§", `--settings|{"env":{"DD_APP_KEY":"§"}}`,
		`-c|mcp_servers.x.args=["--token", "§"]`, "--header|Ocp-Apim-Subscription-Key: §", "--url|https://x.test/s/§/mcp", "postgres://me:§@db",
	} {
		argv := strings.Split(strings.ReplaceAll(line, "§", key), "|")
		got := mask.Argv(argv)
		if strings.Join(got, "|") != strings.ReplaceAll(line, "§", mask.Mark) || !mask.ArgvHolds(argv) || mask.ArgvHolds(got) {
			t.Errorf("%s became %q", line, got)
		}
	}
	const id = "0b1f6c1e-7c53-4f0e-9d0a-3c2b1a998877"
	for _, line := range []string{
		"-r|" + id, "--session-id=" + id, "resume|" + id, "-s|ses_4f2a9c01bffeQ7Zt2LmX9vKd4R", "--model|Qwen3-Coder-480B-A35B-Instruct",
		"--add-dir|/tmp/" + id + "/x", "review 9fceb02d0ae598e95dc970b74767f19372d61af8 and fix the token parser", "--max-tokens|4096",
		"-c|model_providers.x.env_key=OPENAI_API_KEY", "--api-key|$KEY", "/tmp/TestSomething123/001/agent|--dangerously-skip-permissions",
	} {
		if argv := strings.Split(line, "|"); mask.ArgvHolds(argv) {
			t.Errorf("%s became %q", line, mask.Argv(argv))
		}
	}
}

func FuzzRowsAndFiles(f *testing.F) {
	f.Add("│ TOKEN=ab-\n│ cd │\n\n", "a.json")
	f.Add("args = ['--token', \"x\"] # \\", "a.toml")
	f.Fuzz(func(t *testing.T, text, name string) {
		rows := strings.Split(text, "\n")
		if got := mask.Rows(rows); len(got) != len(rows) || len(mask.Argv(rows)) != len(rows) {
			t.Errorf("%q became %q", rows, got)
		}
		if !mask.FileHolds(name, []byte(text+" ghp_"+drawn)) {
			t.Errorf("a token after %q is missed", text)
		}
	})
}
