package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tailscale/hujson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/hook"
)

// settings is the layout that Claude Code, Codex and Gemini CLI share:
//
//	{"hooks": {EVENT: [{"hooks": [{"type": "command", "command": …}]}]}}
type settings struct {
	agent agent.Name
	setup agent.Hooks
}

// neverFail ends a command that must succeed even if the program is missing.
const neverFail = " || true"

func (s settings) command(program string, name hook.Name) string {
	command := shellquote.Join(program)
	if rest, ok := underHome(program); ok {
		command = "~/" + shellquote.Join(rest)
	}
	command += " hook " + string(name)
	if !s.setup.Default {
		command += " --agent " + string(s.agent)
	}
	if s.setup.MustSucceed {
		command += neverFail
	}
	return command
}

// ours reports which hook a handler runs. A command that does anything more is the user's own.
func ours(handler *hujson.Value) (hook.Name, bool) {
	value := member(handler, "command")
	if value == nil || value.Value.Kind() != '"' {
		return "", false
	}
	words, _ := shellquote.Split(strings.TrimSuffix(value.Value.(hujson.Literal).String(), neverFail))
	if plain := len(words) == 3 || len(words) == 5 && words[3] == "--agent"; !plain || words[1] != "hook" {
		return "", false
	}
	self, _ := os.Executable()
	program, name := filepath.Base(words[0]), hook.Name(words[2])
	return name, (strings.HasPrefix(program, programName) || program == filepath.Base(self)) && slices.Contains(hook.Names(), name)
}

// handlers lists the handlers that run a hook at its own event.
func (s settings) handlers(doc *document, name hook.Name) (found []*hujson.Value) {
	for _, group := range elements(member(member(&doc.root, "hooks"), s.setup.Event(name))) {
		for _, handler := range elements(member(group, "hooks")) {
			if runs, ok := ours(handler); ok && runs == name {
				found = append(found, handler)
			}
		}
	}
	return found
}

func (s settings) installed(file []byte) ([]hook.Name, error) {
	doc, err := parse(file, s.setup.Comments)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(hook.Names(), func(name hook.Name) bool { return len(s.handlers(doc, name)) == 0 }), nil
}

func (s settings) install(file []byte, program string) ([]byte, error) {
	doc, err := parse(file, s.setup.Comments)
	if err != nil {
		return nil, err
	}
	for _, name := range hook.Names() {
		command := hujson.String(s.command(program, name))
		if handlers := s.handlers(doc, name); len(handlers) > 0 {
			for _, handler := range handlers { // the program may have moved
				if old := member(handler, "command"); old.Value.(hujson.Literal).String() != command.String() {
					old.Value = command
				}
			}
			continue
		}
		// A new group goes last: Codex remembers which hooks are trusted by their position.
		event := s.setup.Event(name)
		group := fmt.Sprintf(`{"hooks":[{"type":"command","command":%s}]}`, []byte(command))
		switch hooks := member(&doc.root, "hooks"); {
		case hooks == nil:
			err = doc.add(&doc.root, 0, "hooks", fmt.Sprintf(`{%q:[%s]}`, event, group))
		case hooks.Value.Kind() != '{':
			err = fmt.Errorf("want an object for %q", "hooks")
		case member(hooks, event) == nil:
			err = doc.add(hooks, 1, event, "["+group+"]")
		case member(hooks, event).Value.Kind() != '[':
			err = fmt.Errorf("want a list for %q", "hooks."+event)
		default:
			err = doc.add(member(hooks, event), 2, "", group)
		}
		if err != nil {
			return nil, err
		}
	}
	return doc.bytes(), nil
}

func (s settings) uninstall(file []byte) ([]byte, error) {
	doc, err := parse(file, s.setup.Comments)
	if err != nil {
		return nil, err
	}
	// A group, an event or "hooks" goes only if taking ours out is what emptied it.
	removed := false
	emptiedGroup := func(group *hujson.Value) bool {
		return remove(member(group, "hooks"), func(handler *hujson.Value) bool {
			_, ok := ours(handler)
			removed = removed || ok
			return ok
		})
	}
	emptiedEvent := func(event *hujson.Value) bool { return remove(event, emptiedGroup) }
	hooks := member(&doc.root, "hooks")
	if remove(hooks, emptiedEvent) {
		remove(&doc.root, func(value *hujson.Value) bool { return value == hooks })
	}
	if !removed {
		return file, nil
	}
	return doc.bytes(), nil
}
