// Package client starts the tmux process behind a look at a server. Package
// early uses it, which limits its imports.
package client

import (
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"time"
)

// The pane options that the list shows.
const (
	LabelOption  = "@watch"
	LedgerOption = "@watch_ledger"
)

// ServerFormat is a server's id, which differs after a restart.
const ServerFormat = "#{pid}-#{start_time}"

// A field that a user can fill comes last in its row, where a tab does no harm.
const (
	clientFormat = "#{pane_id}\t#{client_activity}"
	paneFormat   = "#{pane_id}\t#{pane_pid}\t#{?" + LabelOption + ",1,0}\t#{" + LedgerOption + "}"
)

// Client lists the server's clients, its panes and its id, in rows that start
// with c, p or s and then Mark. Then it runs the script that is written to Stdin.
type Client struct {
	Stdin, Stdout, Stderr *os.File
	// Mark is random, so that no screen can imitate a row.
	Mark string
	// Relist is set if the list may be older than the call to Start. It is a
	// script that prints the p and s rows again.
	Relist string
	pid    int
}

// ahead has a *Client for each socket where one waits to be taken.
var ahead sync.Map

// SendAhead starts the client for the next look at all of a server's panes.
func SendAhead(socket string) {
	if _, err := os.Lstat(socket); err != nil {
		return
	}
	if c, err := Start(socket, ""); err == nil { // or else the look will meet the same error
		c.Relist = "list-panes -a -F 'p" + c.Mark + paneFormat + "'\ndisplay -p 's" + c.Mark + ServerFormat + "'\n"
		ahead.Store(socket, c)
	}
}

// Recall ends the clients that no look has taken. Each gets an empty script, as
// tmux never frees one that dies waiting. Only a stopped server keeps it longer.
func Recall() {
	deadline := time.Now().Add(250 * time.Millisecond)
	for _, waiting := range ahead.Range {
		c := waiting.(*Client)
		_, _ = c.Stdin.Close(), c.Stdout.SetReadDeadline(deadline)
		_, _ = io.Copy(io.Discard, c.Stdout)
		c.End()
	}
}

// Scope is the arguments of list-panes for one pane's window, or for every pane if none is named.
func Scope(pane string) []string {
	if pane == "" {
		return []string{"-a"}
	}
	return []string{"-t", pane}
}

// Start gives a client that lists the Scope of a pane. It must be ended.
func Start(socket, pane string) (*Client, error) {
	if pane == "" {
		if c, ok := ahead.LoadAndDelete(socket); ok {
			return c.(*Client), nil
		}
	}
	c := &Client{Mark: strconv.FormatUint(rand.Uint64(), 36)}
	args := append(Args(socket, "list-clients", "-F", "c"+c.Mark+clientFormat, ";", "list-panes", "-F", "p"+c.Mark+paneFormat), Scope(pane)...)
	if err := c.spawn(append(args, ";", "display-message", "-p", "s"+c.Mark+ServerFormat, ";", "source-file", "-")); err != nil {
		return nil, err
	}
	return c, nil
}

// Args is the command line of any call to a server. Without -u, tmux prints
// tabs and non-ASCII as _ where there is no LANG.
func Args(socket string, commands ...string) []string {
	return append([]string{"tmux", "-u", "-S", socket}, commands...)
}
