//go:build man

package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// The build tag keeps the Markdown and roff libraries out of the shipped binary.

func init() { hidden = append(hidden, newManCommand) }

const manDescription = `practice-watch keeps AI coding agents (Claude Code, Codex, Gemini CLI, opencode, pi, Copilot CLI) working in tmux
while you sleep. It nudges one that is idle, waits out a usage limit, and alerts you when a person
is needed. No key of its own ever approves anything.

A command's *T* is a tmux pane, such as %3 or work:1, or a project's name. Without it, the pane is the one that you type in.

# FILES
**~/.config/practice-watch.env**
: The settings, one WATCH_NAME=value a line. The environment wins over the file.

**~/.local/state/practice-watch**
: Locks, history, and alerts that wait to be sent.

**/usr/share/doc/practice-watch/docs**
: The manual, where the Debian package puts it.

# EXIT STATUS
0 done, 1 failed or refused, 2 wrong usage or settings.`

func newManCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "man DIR",
		Short:  "Write the man pages to DIR/man and the completions to DIR/completions",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			root, pages, completions := cmd.Root(), filepath.Join(args[0], "man"), filepath.Join(args[0], "completions")
			for _, dir := range []string{pages, completions} {
				if err := os.MkdirAll(dir, 0o755); err != nil {
					return err
				}
			}
			for name, write := range map[string]func(string) error{
				"practice-watch.bash": func(path string) error { return root.GenBashCompletionFileV2(path, true) },
				"practice-watch.fish": func(path string) error { return root.GenFishCompletionFile(path, true) },
				"_practice-watch":     root.GenZshCompletionFile,
			} {
				if err := write(filepath.Join(completions, name)); err != nil {
					return err
				}
			}
			asMarkdown(root)
			root.InitDefaultVersionFlag()
			root.Long, root.Example, root.DisableAutoGenTag = manDescription, strings.ReplaceAll(examples, "  ", ""), true
			return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "practice-watch", Manual: "User Commands"}, pages)
		}),
	}
}

// asMarkdown escapes help that was written for a terminal. The generator reads
// it as Markdown, and would drop a <NAME> as an HTML tag.
func asMarkdown(cmd *cobra.Command) {
	escape := strings.NewReplacer("<", `\<`, "*", `\*`, "[", `\[`).Replace
	cmd.Use, cmd.Long = escape(cmd.Use), escape(cmd.Long)
	for _, sub := range cmd.Commands() {
		asMarkdown(sub)
	}
}
