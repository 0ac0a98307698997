package install

import (
	"bytes"
	_ "embed"
	"errors"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/practice-watch/practice-watch/internal/orient/hook"
)

//go:embed opencode.js
var pluginSource string

// plugin is a file of our own for opencode, which has plugins in place of hooks.
type plugin struct{}

// A plugin cannot block a stop.
func pluginHooks() []hook.Name {
	return []hook.Name{hook.Prompt, hook.SessionStart, hook.Tool, hook.SessionEnd}
}

func (plugin) installed(file []byte) ([]hook.Name, error) {
	switch {
	case len(file) == 0:
		return nil, nil
	case !bytes.Contains(file, []byte("// Written by `practice-watch hook install`")):
		return nil, errors.New("this is not the plugin that practice-watch writes: move it away first")
	}
	return pluginHooks(), nil
}

func (p plugin) install(file []byte, program string) ([]byte, error) {
	if _, err := p.installed(file); err != nil {
		return nil, err
	}
	if rest, ok := underHome(program); ok {
		program = rest
	}
	return []byte(strings.Replace(pluginSource, `"PROGRAM"`, string(hujson.String(program)), 1)), nil
}

func (p plugin) uninstall(file []byte) ([]byte, error) {
	_, err := p.installed(file)
	return nil, err
}
