package rawjson

import "bytes"

// closingQuote is the offset of the quote that ends a string, or -1. i is past the one that began it.
func closingQuote(data []byte, i int) int {
	for ; ; i++ {
		if i = skipText(data, i); i == len(data) || data[i] != '"' {
			n := bytes.IndexByte(data[i:], '"')
			if n < 0 {
				return -1
			}
			i += n
		}
		// Nearly every quote has no backslash before it, or one, and needs no count.
		if data[i-1] != '\\' || data[i-2] == '\\' && !escaped(data, i) {
			return i
		}
	}
}

// escaped reports whether an odd number of backslashes stands before data[i].
func escaped(data []byte, i int) bool {
	start := i
	for start > 0 && data[start-1] == '\\' {
		start--
	}
	return (i-start)&1 == 1
}
