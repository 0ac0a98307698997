package install

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/practice-watch/practice-watch/internal/orient/hook"
)

// plugin is a file of our own, for an agent that has plugins in place of hook settings.
type plugin struct {
	source string
	hooks  []hook.Name
}

func (p plugin) installed(file []byte) ([]hook.Name, error) {
	switch {
	case len(file) == 0:
		return nil, nil
	case !bytes.Contains(file, []byte("// Written by `practice-watch hook install`")):
		return nil, errors.New("this is not the plugin that practice-watch writes: move it away first")
	}
	// A plugin from an older release runs fewer hooks.
	return slices.DeleteFunc(slices.Clone(p.hooks), func(name hook.Name) bool { return !bytes.Contains(file, []byte(`("`+name+`"`)) }), nil
}

func (p plugin) install(file []byte, program string, _ bool) ([]byte, error) {
	if _, err := p.installed(file); err != nil {
		return nil, err
	}
	if rest, ok := underHome(program); ok {
		program = rest
	}
	return []byte(strings.Replace(p.source, `"PROGRAM"`, string(hujson.String(program)), 1)), nil
}

func (p plugin) uninstall(file []byte) ([]byte, error) {
	_, err := p.installed(file)
	return nil, err
}
