package git

import (
	"context"
	"slices"
)

// Private runs a git command on an index file of the caller's own, with the
// same care as Output. The command may add objects and refs, but the
// repository's index is never read or locked. args starts with the command's name.
func (r Repo) Private(ctx context.Context, index string, args ...string) ([]byte, error) {
	options, env, err := r.filterOverrides(ctx)
	if err != nil {
		return nil, err
	}
	for _, setting := range []string{
		"core.splitIndex=false", // a split index keeps half of itself in the repository
		"core.sparseCheckout=false", "core.ignoreStat=false", "core.safecrlf=false",
		"user.name=practice-watch", "user.email=practice-watch@localhost",
	} {
		options = append(options, "-c", setting)
	}
	return r.run(ctx, options, append(env, "GIT_INDEX_FILE="+index), slices.Concat(args[:1], safeFlags(args[0]), args[1:]))
}
