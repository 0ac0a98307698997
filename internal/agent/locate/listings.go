package locate

import (
	"maps"
	"sync"
	"time"
)

// Listings lets the panes of one pass share a long listing of old sessions,
// which each would otherwise make again. The zero value is ready to use.
type Listings[T any] struct {
	mu   sync.Mutex
	kept map[string]listing[T]
}

type listing[T any] struct {
	items []T
	made  time.Time
}

const (
	// A listing is used for this long, so a new session may be seen that much later.
	listingLife = 2 * time.Second
	// A listing of fewer items is quick to make again.
	longListing = 32
)

// Get returns a listing, which the caller must not change. It calls list unless it has a recent one.
func (l *Listings[T]) Get(key string, list func() []T) []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.kept, func(_ string, old listing[T]) bool { return time.Since(old.made) > listingLife })
	if recent, ok := l.kept[key]; ok {
		return recent.items
	}
	items := list()
	if len(items) >= longListing {
		if l.kept == nil {
			l.kept = map[string]listing[T]{}
		}
		l.kept[key] = listing[T]{items, time.Now()}
	}
	return items
}
