package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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

// ours reports which hook a handler runs.
func ours(handler *hujson.Value) (hook.Name, bool) {
	return ourCommand(text(member(handler, "command")))
}

// ourCommand reports which hook a command runs. One that does anything more is the user's own.
func ourCommand(command string) (hook.Name, bool) {
	words, _ := shellquote.Split(strings.TrimSuffix(command, neverFail))
	if plain := len(words) == 3 || len(words) == 5 && words[3] == "--agent"; !plain || words[1] != "hook" {
		return "", false
	}
	self, _ := os.Executable()
	program, name := filepath.Base(words[0]), hook.Name(words[2])
	return name, (strings.HasPrefix(program, programName) || program == filepath.Base(self)) && slices.Contains(hook.Names(), name)
}

// handlers lists the handlers that run a point's hook at its event.
func handlers(doc *document, point agent.HookPoint) (found []*hujson.Value) {
	for _, group := range elements(member(member(&doc.root, "hooks"), point.Event)) {
		for _, handler := range elements(member(group, "hooks")) {
			if runs, ok := ours(handler); ok && runs == point.Hook {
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
	var have, lack []hook.Name
	for _, point := range s.setup.Points {
		if len(handlers(doc, point)) > 0 {
			have = append(have, point.Hook)
		} else {
			lack = append(lack, point.Hook)
		}
	}
	return slices.DeleteFunc(slices.Compact(have), func(name hook.Name) bool { return slices.Contains(lack, name) }), nil
}

func (s settings) install(file []byte, program string, usage bool) ([]byte, error) {
	doc, err := parse(file, s.setup.Comments)
	if err != nil {
		return nil, err
	}
	for _, point := range s.setup.Points {
		if err := addHook(doc, point, s.command(program, point.Hook)); err != nil {
			return nil, err
		}
	}
	if err := s.addUsage(doc, program, usage); err != nil {
		return nil, err
	}
	return doc.bytes(), nil
}

// addHook adds a handler, or brings those that are there up to date. A timeout that the user set stays.
func addHook(doc *document, point agent.HookPoint, command string) error {
	if len(handlers(doc, point)) == 0 {
		if err := addGroup(doc, point, command); err != nil {
			return err
		}
	}
	const handlerDepth = 5
	for _, handler := range handlers(doc, point) {
		setText(member(handler, "command"), command) // the program may have moved
		if point.Timeout > 0 && member(handler, "timeout") == nil {
			if err := doc.add(handler, handlerDepth, "timeout", strconv.Itoa(int(point.Timeout.Seconds()))); err != nil {
				return err
			}
		}
	}
	return nil
}

// addGroup puts a new group last, since Codex remembers which hooks are trusted by their position.
func addGroup(doc *document, point agent.HookPoint, command string) error {
	matcher := ""
	if point.Matcher != "" {
		matcher = fmt.Sprintf(`"matcher":%q,`, point.Matcher)
	}
	group := fmt.Sprintf(`{%s"hooks":[{"type":"command","command":%s}]}`, matcher, []byte(hujson.String(command)))
	switch hooks, event := member(&doc.root, "hooks"), point.Event; {
	case hooks == nil:
		return doc.add(&doc.root, 0, "hooks", fmt.Sprintf(`{%q:[%s]}`, event, group))
	case hooks.Value.Kind() != '{':
		return fmt.Errorf("want an object for %q", "hooks")
	case member(hooks, event) == nil:
		return doc.add(hooks, 1, event, "["+group+"]")
	case member(hooks, event).Value.Kind() != '[':
		return fmt.Errorf("want a list for %q", "hooks."+event)
	default:
		return doc.add(member(hooks, event), 2, "", group)
	}
}

func (s settings) uninstall(file []byte) ([]byte, error) {
	doc, err := parse(file, s.setup.Comments)
	if err != nil {
		return nil, err
	}
	removed := removeUsage(doc)
	// A group, an event or "hooks" goes only if taking ours out is what emptied it.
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
