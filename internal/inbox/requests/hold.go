package requests

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
)

// keepUsed is how long a late answer is told ErrUsed rather than ErrStale.
const keepUsed = 48 * time.Hour

// Holder is the waiting side of a request.
type Holder struct {
	// MayAnswer reports whether a verdict from the process with that id counts.
	MayAnswer func(pid int) bool
	// Deliver passes a verdict on to the agent. It is called at most once. If it
	// fails, the request ends and the answer is reported as too late.
	Deliver func(Verdict) error
}

// Hold makes a request pending. It returns when the request has been answered
// or withdrawn, or when ctx ends. It fills in the request's ID, Nonce and At.
func (h Holder) Hold(ctx context.Context, request Request) error {
	request.Nonce, request.At = rand.Text(), clock.Now().UTC()
	// The id must be that of the request as callers will read it, with invalid UTF-8 replaced.
	encoded, _ := json.Marshal(request)
	if err := json.Unmarshal(encoded, &request); err != nil {
		return err
	}
	request.ID = request.contentID()
	listener, err := listen(request.ID)
	if err != nil {
		return err
	}
	defer os.Remove(socketPath(request.ID)) //nolint:errcheck // a dead socket is never listed
	dirs.TouchChanged()

	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	held := &held{holder: h, request: request, end: end}
	var callers sync.WaitGroup
	defer callers.Wait()
	for {
		conn, err := listener.AcceptUnix()
		switch {
		case err == nil:
			callers.Go(func() { held.serve(ctx, conn) })
		case ctx.Err() != nil:
			return nil
		default:
			return err
		}
	}
}

func listen(id string) (listener *net.UnixListener, err error) {
	if err := os.MkdirAll(folder(), 0o700); err != nil {
		return nil, err
	}
	err = withAddress(id, func(address string) error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
		return err
	})
	return listener, err
}

// held is a request while its holder listens.
type held struct {
	holder  Holder
	request Request
	end     func()

	mu       sync.Mutex // held while an order is carried out
	answered bool
}

func (h *held) serve(ctx context.Context, conn *net.UnixConn) {
	defer conn.Close() //nolint:errcheck // the caller reports a missing outcome
	_ = conn.SetDeadline(time.Now().Add(patience))
	// A silent caller must not keep the process alive once the request has ended.
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	out := json.NewEncoder(conn)
	if err := out.Encode(h.request); err != nil {
		return
	}
	var o order
	if err := json.NewDecoder(io.LimitReader(conn, maxLine)).Decode(&o); err != nil {
		return
	}
	result := h.carryOut(ctx, conn, o)
	_ = conn.SetWriteDeadline(time.Now().Add(patience))
	_ = out.Encode(result)
}

func (h *held) carryOut(ctx context.Context, conn *net.UnixConn, o order) outcome {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.answered:
		return used
	case ctx.Err() != nil || o.ID != h.request.ID:
		return stale
	case o.Withdraw: // it decides nothing, so any process may ask for it
		h.end()
		return taken
	}
	if pid, err := peer(conn); err != nil || !h.holder.MayAnswer(pid) {
		return fromAgent
	}
	if h.request.Fits(o.Verdict) != nil {
		return unfit
	}
	defer h.end()
	if err := h.holder.Deliver(o.Verdict); err != nil {
		return stale
	}
	h.answered = true
	markUsed(h.request.ID)
	return taken
}

// peer is the process at the other end, as the kernel recorded it when it connected.
func peer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	if failed := raw.Control(func(fd uintptr) { pid, err = peerPID(int(fd)) }); failed != nil {
		return 0, failed
	}
	return pid, err
}

func markUsed(id string) {
	dir := filepath.Dir(usedPath(id))
	_ = os.MkdirAll(dir, 0o700)
	_ = os.WriteFile(usedPath(id), nil, 0o600)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		removeIfOld(usedPath(entry.Name()), keepUsed)
	}
}
