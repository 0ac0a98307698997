// Package speed has the benchmarks of the real binary, on each agent's recorded screens and
// sessions. They run on Linux. docs/testing/speed.md gives their targets and results.
package speed

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const megabyte = 1 << 20

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func readFile(b *testing.B, path string) string {
	data, err := os.ReadFile(path)
	must(b, err)
	return string(data)
}

func writeFile(b *testing.B, path, text string) {
	must(b, os.MkdirAll(filepath.Dir(path), 0o700))
	must(b, os.WriteFile(path, []byte(text), 0o600))
}

func forEachAgent(b *testing.B, run func(b *testing.B, name agent.Name)) {
	for _, a := range all.Agents() {
		b.Run(string(a.Name()), func(b *testing.B) { run(b, a.Name()) })
	}
}

// stage is a night in which one agent has a past.
type stage struct {
	*night.Night
	b        *testing.B
	agent    agent.Name
	store    store
	sessions int
	panes    []pane
}

// pane shows a recorded screen, and has a session and a repository of its own.
type pane struct {
	id string
	*session
}

// newStage spreads old sessions over 100 projects, an hour apart. The first project is Project.
func newStage(b *testing.B, name agent.Name, oldSessions int) *stage {
	s := &stage{Night: night.New(b), b: b, agent: name}
	s.store = newStore(b, name, s.Home)
	s.Set("WATCH_QUIET_MIN=600")
	writeFile(b, s.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	s.sh("git init -q --template= && for i in $(seq 200); do echo 1 > f$i.go; done && touch -t 202001010000 * && " +
		"git add . && git commit -qm Begin && echo 2 >> f1.go")
	for i := range oldSessions {
		s.begin(s.project(i%100), time.Now().Add(time.Duration(i-oldSessions)*time.Hour))
	}
	return s
}

func (s *stage) project(i int) string {
	if i == 0 {
		return s.Project
	}
	return fmt.Sprintf("%s/project%d", s.Home, i)
}

func (s *stage) begin(dir string, at time.Time) *session {
	s.sessions++
	made := &session{id: fmt.Sprintf("%08x-0000-4000-8000-000000000000", s.sessions), dir: dir}
	s.store.begin(made, at)
	return made
}

// grow adds at least one round, and at least size bytes.
func (s *stage) grow(made *session, size int) {
	for size >= 0 {
		size -= s.store.addRound(made, time.Now())
	}
}

// open adds panes in which `sleep` stands behind one of the agent's screens. fill writes each one's turns.
func (s *stage) open(count int, screen string, fill func(*session)) {
	drawing, width, height := s.drawing(screen)
	s.Do("set-option", "-t", "main", "default-size", fmt.Sprintf("%dx%d", width, height))
	for range count {
		dir := s.project(len(s.panes))
		if dir != s.Project {
			s.sh("git init -q --template= " + dir + " && git -C " + dir + " commit -q --allow-empty -m Begin")
		}
		id, pid, _ := strings.Cut(s.Do("new-window", "-d", "-t", "main:", "-c", dir, "-P", "-F", "#{pane_id} #{pane_pid}",
			"sh", "-c", `cat "$0"; exec sleep 86400`, drawing), " ")
		p := pane{id, s.begin(dir, time.Now())}
		fill(p.session)
		number, _ := strconv.Atoi(pid)
		s.store.claim(p.session, number)
		s.panes = append(s.panes, p)
	}
	testenv.Eventually(s.b, "the screens", func() bool {
		return strings.Count(s.Do("list-panes", "-a", "-F", "#{pane_current_command}"), "sleep") > len(s.panes)
	})
}

// drawing is a file that draws a recorded screen, with its title and its cursor.
func (s *stage) drawing(screen string) (path string, width, height int) {
	stored := filepath.Join(recorded, string(s.agent), "screens", screen)
	var about struct {
		Width, Height int
		X             int  `json:"cursor_x"`
		Y             int  `json:"cursor_y"`
		Visible       bool `json:"cursor_visible"`
		Title         string
	}
	must(s.b, json.Unmarshal([]byte(readFile(s.b, stored+".json")), &about))
	text := strings.TrimSuffix(readFile(s.b, stored+".ansi"), "\n") + fmt.Sprintf("\x1b]2;%s\a\x1b[%d;%dH", about.Title, about.Y+1, about.X+1)
	if !about.Visible {
		text += "\x1b[?25l"
	}
	path = filepath.Join(s.Home, screen)
	writeFile(s.b, path, text)
	return path, about.Width, about.Height
}

// watch puts every pane on the watch, and makes sure that a pass reads its screen, finds its session and has nothing to do.
func (s *stage) watch(want agent.State, flags ...string) {
	on := append([]string{"on", "--agent", string(s.agent)}, flags...)
	for _, p := range s.panes {
		on = append(on, p.id)
	}
	s.Run(on...)
	entries := s.Pass("--apply")
	for _, p := range s.panes {
		if e := entries[p.id]; e.State != want || e.ContextTokens == 0 || e.Step != rules.Nothing {
			s.b.Fatalf("%s: %+v", p.id, e)
		}
	}
}

// command runs any program in Project.
func (s *stage) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.Project, s.Env
	return cmd
}

func (s *stage) sh(script string) {
	if out, err := s.command("sh", "-c", script).CombinedOutput(); err != nil {
		s.b.Fatalf("%s: %v: %s", script, err, out)
	}
}

// peakMB is measured by GNU time, because a child of this process would inherit its high-water mark.
func (s *stage) peakMB(args ...string) float64 {
	timed := s.command(append([]string{"/usr/bin/time", "-f", "%M", s.Binary}, args...)...)
	var kilobytes strings.Builder
	timed.Stderr = &kilobytes
	must(s.b, timed.Run())
	peak, err := strconv.ParseFloat(strings.TrimSpace(kilobytes.String()), 64)
	must(s.b, err)
	return peak / 1024
}
