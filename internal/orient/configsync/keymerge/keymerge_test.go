package keymerge

import "testing"

func TestMerge(t *testing.T) {
	t.Parallel()
	const conflict = ""
	for _, c := range []struct{ name, base, ours, theirs, byLine, want string }{
		{"same key twice.json", `{}`, `{"a":1}`, `{"a":2}`, `{"a":1,"a":2}`, conflict},
		{"same value twice.json", `{}`, `{"a":1}`, `{"a":1}`, `{"a":1,"a":1}`, "{\n  \"a\": 1\n}"},
		{"layout.json", `{"a":1,"b":1}`, `{"a":2,"b":1}`, `{"a":1,"b":2}`, `{"a":2, "b":2}`, `{"a":2, "b":2}`},
		{"exact.json", `{"z":0}`, `{"z":0,"y":null}`, `{"a/b":"x && y","n":12345678901234567890}`, "",
			"{\n  \"y\": null,\n  \"a/b\": \"x && y\",\n  \"n\": 12345678901234567890\n}"},
		{"edit against removal.json", `{"a":{"b":1}}`, `{}`, `{"a":{"b":2}}`, "", conflict},
		{"arguments.json", `{"args":["x"]}`, `{"args":["x","-a"]}`, `{"args":["x","-b"]}`, "", conflict},
		{"one hook.json", `{"Stop":[{"c":0}]}`, `{"Stop":[{"c":1}]}`, `{"Stop":[{"c":2}]}`, "", conflict},
		{"removed rule.json", `{"allow":["x"]}`, `{"allow":["x","y"]}`, `{"allow":[]}`, "", "{\n  \"allow\": [\n    \"y\"\n  ]\n}"},
		{"our comment.jsonc", `{"a":0}`, "\ufeff{/* why */\"a\":1}", `{"a":0,"b":2}`, "", `{/* why */"a":1,"b":2}`},
		{"their comment.jsonc", `{"a":0}`, `{"a":1}`, `{"a":0,/* why */"b":2}`, "", conflict},
		{"broken.json", `{"a":0}`, `{"a":1`, `{"a":0,"b":2}`, `{"a":1,"b":2`, conflict},
		{"new.toml", "", "a = 1\n[t]\nx = 1\n", "# why\nb = 2\n[t]\ny = [\n 2,\n]", "", "a = 1\n# why\nb = 2\n[t]\nx = 1\ny = [\n 2,\n]\n"},
		{"windows.toml", "a = 1\r\nb = 1\r\n", "a = 2\r\nb = 1\r\n", "a = 1\r\n[t]\r\n", "", "a = 2\r\n[t]\r\n"},
		{"same key twice.toml", "", "a = 1\n", "a = 2\n", "a = 1\na = 2\n", conflict},
		{"key lands in a table.toml", "a = 1\n", "a = 1\n[t]\n", "a = 1\nb = 2\n", "a = 1\n[t]\nb = 2\n", "a = 1\nb = 2\n[t]\n"},
		{"notes.md", "a", "b", "c", "by line", "by line"},
	} {
		got, ok := Merge(c.name, c.base, c.ours, c.theirs, c.byLine)
		if ok != (c.want != conflict) || ok && got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, ok, c.want)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add(`{"a":[1]}`, `{"a":[1],/**/"b":{}}`, `{"c":null}`)
	f.Add("a = 1\n", "[[t]]\nx = '''\n# y'''\n", "[\"t\".u]\n# z")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		for _, name := range []string{"a.json", "a.toml"} {
			merged, ok := Merge(name, base, ours, theirs, "")
			if _, parses := Parse(name, merged); ok && !parses {
				t.Errorf("%s: %q does not parse", name, merged)
			}
		}
	})
}
