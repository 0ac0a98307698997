package doorbell

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
)

// Bookmarks says how much of each file a session has heard about. The zero value
// has heard nothing. A value never changes once it is made.
type Bookmarks struct {
	marks map[uint64]mark // by the hash of the file's path
	// next is the first file that did not fit the last message. The next one
	// starts there, so that busy files cannot shut out the rest.
	next uint64
}

// mark is one file's bookmark. The zero value is that of an empty file.
type mark struct {
	size int64
	// open is the length of the half-written line that ends at size.
	open int64
	// sum is the checksum of the bytes just before size. It tells a file that
	// was appended to from one that was written anew.
	sum uint32
	// pattern is the hash of the path of the bell that matched the file.
	pattern uint32
	// recent holds the checksums of the last lines, newest first, and then zeros.
	// It tells a file that only lost lines from one that was emptied and refilled.
	recent [maxRecent]uint32
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = io.WriteString(h, text)
	return h.Sum64()
}

// Equal reports whether storing other in place of b would change nothing.
func (b Bookmarks) Equal(other Bookmarks) bool {
	return b.next == other.next && maps.Equal(b.marks, other.marks)
}

// IsZero reports whether there are no bookmarks.
func (b Bookmarks) IsZero() bool { return len(b.marks) == 0 }

func (b Bookmarks) set(file uint64, m mark) {
	if m.size > 0 {
		b.marks[file] = m
	}
}

// Format 1 is format 2 without the recent lines.
const format1, format2 = "1.", "2."

// MarshalText writes 30 to 80 characters a file, from letters, digits and ".-_".
func (b Bookmarks) MarshalText() ([]byte, error) {
	if b.IsZero() {
		return []byte{}, nil
	}
	data := binary.AppendUvarint(nil, b.next)
	for _, file := range slices.Sorted(maps.Keys(b.marks)) {
		m := b.marks[file]
		data = binary.BigEndian.AppendUint64(data, file)
		data = binary.BigEndian.AppendUint32(data, m.pattern)
		data = binary.BigEndian.AppendUint32(data, m.sum)
		data = binary.AppendUvarint(data, uint64(m.size))
		data = binary.AppendUvarint(data, uint64(m.open))
		recent := slices.DeleteFunc(m.recent[:], func(sum uint32) bool { return sum == 0 })
		data = append(data, byte(len(recent)))
		for _, sum := range recent {
			data = binary.AppendUvarint(data, uint64(sum))
		}
	}
	return base64.RawURLEncoding.AppendEncode([]byte(format2), data), nil
}

var errBookmarks = errors.New("doorbell bookmarks are damaged, or come from a newer release")

// UnmarshalText reads what MarshalText wrote.
func (b *Bookmarks) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*b = Bookmarks{}
		return nil
	}
	encoded, hasRecent := strings.CutPrefix(string(text), format2)
	ok := hasRecent
	if !hasRecent {
		encoded, ok = strings.CutPrefix(encoded, format1)
	}
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	number := func() uint64 {
		value, n := binary.Uvarint(data)
		ok, data = ok && n > 0, data[max(n, 0):]
		return value
	}
	read := Bookmarks{marks: map[uint64]mark{}, next: number()}
	const fixed = 16
	for ok && len(data) > fixed {
		head := data[:fixed]
		data = data[fixed:]
		size, open := number(), number()
		ok = ok && size > 0 && size <= math.MaxInt64 && open <= size
		var recent [maxRecent]uint32
		if hasRecent {
			count := number()
			ok = ok && count <= maxRecent
			for i := range min(count, maxRecent) {
				recent[i] = uint32(number())
				ok = ok && recent[i] != 0
			}
		}
		read.marks[binary.BigEndian.Uint64(head)] = mark{
			size: int64(size), open: int64(open), recent: recent,
			pattern: binary.BigEndian.Uint32(head[8:]), sum: binary.BigEndian.Uint32(head[12:]),
		}
	}
	if err != nil || !ok || len(data) > 0 || read.IsZero() {
		return errBookmarks
	}
	*b = read
	return nil
}
