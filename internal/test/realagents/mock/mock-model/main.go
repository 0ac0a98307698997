// Mock-model serves the mock model on the guest's loopback, for driving an agent by hand.
//
//	mock-model PORT REPLIES REQUESTS
//
// Each line of the file REPLIES is a mock.Reply in JSON. A call takes the next line, and
// waits while there is none, so the agent stays at work until you append one. A refusal
// is repeated until a line follows it. Each call's body is stored in the folder REQUESTS.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/realagents/mock"
)

type script struct {
	replies, requests string

	mu sync.Mutex
	// used counts the lines that were given out, and last is the latest of them.
	used int
	last mock.Reply
	// newest is the latest call. An earlier call that still waits was given up by the agent.
	newest time.Time
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: mock-model PORT REPLIES REQUESTS")
	}
	s := &script{replies: os.Args[2], requests: os.Args[3]}
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], &mock.Model{Script: s.answer}))
}

func (s *script) answer(request mock.Request) mock.Reply {
	name := fmt.Sprint(request.At.Format("150405.000"), ".json")
	if err := os.WriteFile(filepath.Join(s.requests, name), []byte(request.Body), 0o644); err != nil {
		log.Print(err)
	}
	s.mu.Lock()
	s.newest = request.At
	s.mu.Unlock()
	for {
		if reply, ready := s.next(request); ready {
			return reply
		}
		time.Sleep(500 * time.Millisecond)
	}
}

func (s *script) next(request mock.Request) (reply mock.Reply, ready bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.newest.Equal(request.At) {
		return mock.Reply{Status: http.StatusRequestTimeout}, true
	}
	text, _ := os.ReadFile(s.replies) // a missing file has no replies yet
	lines := slices.Collect(strings.Lines(string(text)))
	if s.used >= len(lines) {
		return s.last, s.last.Status != 0 || time.Now().Before(s.last.ResetsAt)
	}
	if err := json.Unmarshal([]byte(lines[s.used]), &reply); err != nil {
		reply = mock.Reply{Text: err.Error()}
	}
	s.used++
	s.last = reply
	return reply, true
}
