package server

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// draining holds back the end of stdin until every request has its answer. The
// SDK would drop them, and `cat requests | practice-watch mcp` would print nothing.
type draining struct {
	mcp.Connection
	open sync.Map // request id to a channel that its answer closes
}

func (d *draining) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	d.Connection, err = (&mcp.StdioTransport{}).Connect(ctx)
	return d, err
}

func (d *draining) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := d.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		d.open.Store(request.ID, make(chan struct{}))
	}
	if errors.Is(err, io.EOF) {
		// A subscription is a request that is never answered.
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		for _, answered := range d.open.Range {
			select {
			case <-answered.(chan struct{}):
			case <-ctx.Done():
			}
		}
	}
	return message, err
}

func (d *draining) Write(ctx context.Context, message jsonrpc.Message) error {
	err := d.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		if answered, ok := d.open.LoadAndDelete(response.ID); ok {
			close(answered.(chan struct{}))
		}
	}
	return err
}
