// Package web makes the HTTP calls that reach the owner.
package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// Refusal is a server's refusal, in our words: its own may quote a token.
type Refusal struct {
	Status int
	// RetryAfter is how long the server asked to be left alone.
	RetryAfter time.Duration
}

func (r Refusal) Error() string {
	text := fmt.Sprintf("HTTP %d %s", r.Status, http.StatusText(r.Status))
	if r.Status/100 == 3 {
		text += ": give the URL that it redirects to"
	}
	return text
}

// longestWait bounds a Retry-After, so that one wrong header cannot end all alerts.
const longestWait = 24 * time.Hour

// RetryAfter is how long the server that caused err asked to be left alone, or 0.
func RetryAfter(err error) time.Duration {
	refusal, _ := errors.AsType[Refusal](err)
	return min(max(refusal.RetryAfter, 0), longestWait)
}

func refusal(response *http.Response) Refusal {
	r, after := Refusal{Status: response.StatusCode}, response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(after, 10, 32); err == nil {
		r.RetryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(after); err == nil {
		r.RetryAfter = time.Until(date)
	}
	return r
}

// Strict is a transport that makes a Refusal of two answers which clients mishandle.
// One carries Retry-After, which libraries hide. The other is a 301, 302 or 303
// after a POST: Go would repeat that as a GET with no body, and call the 200 of a
// login page a delivery.
type Strict struct {
	// Next is the default transport if it is nil.
	Next http.RoundTripper
}

// RoundTrip implements http.RoundTripper.
func (s Strict) RoundTrip(request *http.Request) (*http.Response, error) {
	next := s.Next
	if next == nil {
		next = http.DefaultTransport
	}
	response, err := next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	status := response.StatusCode
	losesBody := request.Method != http.MethodGet && status >= http.StatusMovedPermanently && status <= http.StatusSeeOther
	if losesBody || status >= http.StatusBadRequest && response.Header.Get("Retry-After") != "" {
		response.Body.Close()
		return nil, refusal(response)
	}
	return response, nil
}

// Open makes a request and returns the answer's body. Any status but 2xx is a Refusal.
func Open(ctx context.Context, method, address string, header http.Header, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.Header.Set("User-Agent", "practice-watch")
	response, err := (&http.Client{Transport: Strict{}}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		response.Body.Close()
		return nil, refusal(response)
	}
	return response.Body, nil
}

// Post is Open for a POST whose answer does not matter.
func Post(ctx context.Context, address string, header http.Header, body []byte) error {
	answer, err := Open(ctx, http.MethodPost, address, header, body)
	if err != nil {
		return err
	}
	answer.Close()
	return nil
}
