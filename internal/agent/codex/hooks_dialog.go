package codex

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/panenote/store"
)

// hookDialogs joins the thread as a second client of the shared server, and offers
// each of its dialogs until the turn ends. The server takes the first answer from
// any client, and the terminal then closes its dialog.
func hookDialogs(ctx context.Context, call agent.HookCall, offer agent.Offer) error {
	thread := cmp.Or(call.Input.Get("agent_id").Str, call.Input.Get("session_id").Str)
	unlock, err := lockThread(ctx, thread)
	if err != nil {
		return err
	}
	defer unlock()
	server, err := dialAppServer(ctx, call.Env)
	if err != nil {
		return err
	}
	defer server.conn.CloseNow() //nolint:errcheck // nothing is left to send
	items, err := server.join(ctx, thread)
	if err != nil {
		return err
	}
	t := joinedTurn{server: server, thread: thread, offer: offer, patches: map[string]string{}, open: map[string]func(){}}
	for _, item := range items {
		t.notePatch(item)
	}
	return t.follow(ctx)
}

// lockThread keeps a thread to one client of ours, though every dialog runs the
// hook. It waits a little, for one whose turn has just ended.
func lockThread(ctx context.Context, thread string) (unlock func(), err error) {
	path := store.Threads.Path(thread)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	lock := flock.New(path)
	_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// joinedTurn is a turn that this process follows through the server.
type joinedTurn struct {
	server *appServer
	thread string
	offer  agent.Offer
	// patches has the text of each file change by its item's id: the request to approve one does not.
	patches map[string]string
	// open has, by the server's request id, the function that takes an offer back.
	open map[string]func()
}

func (t joinedTurn) follow(ctx context.Context) error {
	var offers sync.WaitGroup
	defer offers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		message, err := t.server.next(ctx)
		if err != nil {
			return err
		}
		params := message.Get("params")
		if params.Get("threadId").Str != t.thread {
			continue
		}
		switch message.Get("method").Str {
		case "turn/completed", "thread/closed":
			return nil
		case "item/started":
			t.notePatch(params.Get("item"))
		case "serverRequest/resolved":
			if takeBack, ok := t.open[params.Get("requestId").Raw]; ok {
				takeBack()
			}
		default:
			id := message.Get("id").Raw
			if dialog, ok := t.dialog(ctx, message); ok && t.open[id] == nil {
				offered, takeBack := context.WithCancel(ctx)
				t.open[id] = takeBack
				offers.Go(func() { _ = t.offer(offered, dialog) }) // the keyboard still works if this fails
			}
		}
	}
}

func (t joinedTurn) notePatch(item gjson.Result) {
	if item.Get("type").Str != "fileChange" {
		return
	}
	var files []string
	for _, change := range item.Get("changes").Array() {
		heading := change.Get("kind.type").Str + " " + change.Get("path").Str
		if to := change.Get("kind.move_path").Str; to != "" {
			heading += " -> " + to
		}
		files = append(files, heading+"\n"+change.Get("diff").Str)
	}
	t.patches[item.Get("id").Str] = strings.Join(files, "\n")
}

// dialog describes a request of the server's. Any other kind is left to the terminal.
func (t joinedTurn) dialog(ctx context.Context, request gjson.Result) (dialog agent.OpenDialog, ok bool) {
	params := request.Get("params")
	// What an approval carries besides its meaning: ids, and the other answers that it would take.
	details := agent.DescribeInput(params, "command", "threadId", "turnId", "itemId", "approvalId", "environmentId", "startedAtMs",
		"commandActions", "availableDecisions", "proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments")
	dialog = agent.OpenDialog{Kind: agent.PermissionDialog, Tool: "Bash", Text: details}
	dialog.Reply = func(reply agent.DialogReply) error { return t.decide(ctx, request, reply) }
	switch request.Get("method").Str {
	case "item/commandExecution/requestApproval":
	case "item/fileChange/requestApproval":
		patch := t.patches[params.Get("itemId").Str]
		dialog.Tool, dialog.Text = "apply_patch", strings.TrimSpace(patch+"\n"+details)
		if patch == "" {
			dialog.CannotAllow = "Codex did not pass on the change"
		}
	case "item/tool/requestUserInput":
		questions := params.Get("questions").Array()
		dialog = agent.QuestionsDialog(questionTool, questions)
		dialog.Reply = func(reply agent.DialogReply) error { return t.answer(ctx, request, reply) }
		if slices.ContainsFunc(questions, func(q gjson.Result) bool { return q.Get("isSecret").Bool() }) {
			dialog.CannotAllow = "it asks for a secret"
		}
	default:
		return dialog, false
	}
	return dialog, true
}

// decide uses "decline", after which the turn goes on. A decision has no room
// for words, so they are first added to the turn as a message.
func (t joinedTurn) decide(ctx context.Context, request gjson.Result, reply agent.DialogReply) error {
	if reply.Allow {
		return t.server.respond(ctx, request, object{"decision": "accept"})
	}
	if reply.Words != "" {
		input := []object{{"type": "text", "text": agent.Prefix + " " + strings.TrimPrefix(reply.Words, agent.Prefix+" ")}}
		params := object{"threadId": t.thread, "expectedTurnId": request.Get("params.turnId").Str, "input": input}
		if err := t.server.send(ctx, object{"id": "steer " + request.Get("id").String(), "method": "turn/steer", "params": params}); err != nil {
			return err
		}
	}
	return t.server.respond(ctx, request, object{"decision": "decline"})
}

func (t joinedTurn) answer(ctx context.Context, request gjson.Result, reply agent.DialogReply) error {
	words := reply.Words
	if !reply.Allow {
		words = reply.Refusal()
	}
	answers := object{}
	for _, id := range request.Get("params.questions.#.id").Array() {
		answers[id.Str] = object{"answers": []string{words}}
	}
	return t.server.respond(ctx, request, object{"answers": answers})
}
