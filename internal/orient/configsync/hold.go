package configsync

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

const maxFile = 5 << 20

// private reports whether a file's name says that it holds a login or a transcript.
func private(name string) bool {
	return slices.ContainsFunc([]string{
		"*credentials*.json", "credentials", ".credentials*", "auth.json*", "*-auth.json", "*creds*.json", "*token.json", "*tokens.json",
		".env", ".env.*", "*.env", ".netrc", ".npmrc", ".pypirc", ".git-credentials", "id_rsa", "id_ecdsa", "id_ed25519",
		"*.pem", "*.key", "*.p12", "*.pfx", "*.jsonl", "*.jsonl.*", "*.log", "*.sqlite*", "*.db", "*.db-*",
	}, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, strings.ToLower(filepath.Base(name)))
		return matched
	})
}

func (r *run) holdBack(name, why string) {
	r.notice("held back %s, as %s", name, why)
	r.leftOut = append(r.leftOut, name)
}

// objection says why a file must not be committed under a name, or is empty. One that is gone may be.
func (r *run) objection(ctx context.Context, name, file string) string {
	info, err := os.Lstat(file)
	switch {
	case err != nil, info.IsDir():
		return ""
	case info.Mode().Type() == fs.ModeSymlink:
		if target, _ := os.Readlink(file); filepath.IsAbs(target) {
			return "it is a link to a place on this machine"
		}
		return ""
	case !info.Mode().IsRegular():
		return "it is not a regular file"
	case info.Size() > maxFile:
		return fmt.Sprintf("it is larger than %d MB", maxFile>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "it cannot be read"
	}
	return r.contentObjection(ctx, name, string(data))
}

func (r *run) contentObjection(ctx context.Context, name, content string) string {
	if private(name) {
		return "its name says that it holds credentials or a transcript"
	}
	keys := r.newKeys(ctx, name, content)
	if len(keys) == 0 {
		return ""
	}
	r.Flagged[name] = digests(keys)
	place := "it"
	if before, _, found := strings.Cut(content, keys[0]); found {
		place = fmt.Sprintf("line %d", strings.Count(before, "\n")+1)
	}
	return fmt.Sprintf("%s may hold a key (%d in all); if not, run `practice-watch sync allow %s`", place, len(keys), name)
}

// newKeys leaves out what the owner has allowed, and what the remote's version
// of the file has already, as it does once another machine has allowed it.
func (r *run) newKeys(ctx context.Context, name, content string) []string {
	scan := digest(name + "\x00" + content)
	if r.clean[scan] {
		return nil
	}
	keys := slices.DeleteFunc(mask.FileKeys(name, []byte(content)), func(key string) bool {
		return slices.Contains(r.Allowed[name], digest(key))
	})
	if len(keys) == 0 {
		r.clean[scan] = true
		return nil
	}
	published := mask.FileKeys(name, []byte(r.git.blob(ctx, "@{upstream}:"+name)))
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(published, key) })
}

func digest(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

func digests(keys []string) []string {
	all := make([]string, len(keys))
	for i, key := range keys {
		all[i] = digest(key)
	}
	return all
}

// Allow lets through what the last sync took for keys in a file, and syncs. Any
// other key in that file holds it back again. The file is named as in the
// notice, or by its path.
func Allow(ctx context.Context, file string) (Report, error) {
	return resume(ctx, Neither, func(r *run) error {
		name := r.nameOf(file)
		if len(r.Flagged[name]) == 0 {
			return fmt.Errorf("the last sync did not hold back %s for a key: `practice-watch sync` lists what is held back, and why", file)
		}
		if r.Allowed == nil {
			r.Allowed = map[string][]string{}
		}
		r.Allowed[name] = append(r.Allowed[name], r.Flagged[name]...)
		r.did("allowed %s", name)
		return r.sync(ctx)
	})
}

// nameOf is a file's name in the repository.
func (s state) nameOf(file string) string {
	absolute, _ := filepath.Abs(file)
	resolved, _ := filepath.EvalSymlinks(absolute)
	for _, p := range s.Paths {
		if inside, err := filepath.Rel(p.Live, absolute); err == nil && filepath.IsLocal(inside) {
			return filepath.Join(p.Name, inside)
		}
	}
	if inside, err := filepath.Rel(s.Repo, resolved); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return filepath.Clean(file)
}
