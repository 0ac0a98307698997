package mask

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// followers gives, for each letter from a to z, the letters that often come
// next in English and in code.
var followers = [26]string{
	"bcdgiklmnprstuvwxy", "aeilorsuy", "aehiklortu", "adeiorsu", "acdefglmnpqrstvwxy", "aefilortu", "aehilnorsu", "aeiotu",
	"abcdefglmnoprstvxz", "aeosu", "aeis", "adeilostuy", "abeilmopsu", "acdefgiknostuvy", "abcdfgiklmnoprstuvw", "aehiloprstu",
	"u", "acdegikmnorstuvy", "acehikopstuy", "aehimoprstuy", "abcdegilmnprst", "aeio", "aehinors", "eipt", "elnops", "ae",
}

// drawn reports whether a word was drawn by a machine. In words and names about
// three quarters of the neighbouring characters are common pairs of letters.
// In a key about a fifth are.
func drawn(word string) bool {
	common, pairs := 0, 0
	for i := 1; i < len(word); i++ {
		a, b := rune(word[i-1]), rune(word[i])
		if !alnum(a) || !alnum(b) || digit(a) && digit(b) || a == b {
			continue
		}
		pairs++
		newWord := unicode.IsLower(a) && unicode.IsUpper(b)
		if !digit(a) && !newWord && strings.ContainsRune(followers[unicode.ToLower(a)-'a'], unicode.ToLower(b)) {
			common++
		}
	}
	return pairs >= 6 && common*2 < pairs
}

var (
	// hexadecimal also matches a UUID.
	hexadecimal = lazily(`(?i)[0-9a-f]{20,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// publicPlace is a path on this machine, embedded data, or a page whose address holds an id.
	publicPlace = lazily(`^(?:[~.]*|\$\{?\w+\}?)/+[.a-zA-Z][a-z0-9._-]*/|^data:|^sha(?:256|384|512)-|^file://|` +
		`(?:github\.com|githubusercontent\.com|gitlab\.com|youtube\.com|youtu\.be|(?:docs|drive)\.google\.com|notion\.(?:so|site)|` +
		`figma\.com|medium\.com|unsplash\.com|gstatic\.com|huggingface\.co|shields\.io)[/:#][^?]*(?:\?v=[\w-]*)?$`)
	// serviceURL is an address that a program calls, and that may carry its key.
	serviceURL = lazily(`(?i)://[^\s]*(?:api|hook|mcp|rpc|ping|push|ntfy|notify|bot|sse|ingest|infura|alchemy|key|token)`)
)

// words yields each run of letters, digits and the extra characters, with its offset.
func words(text, extra string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		for end := 0; end <= len(text); end++ {
			if end < len(text) && (alnum(rune(text[end])) || strings.IndexByte(extra, text[end]) >= 0) {
				continue
			}
			if end > start && !yield(start, text[start:end]) {
				return
			}
			start = end + 1
		}
	}
}

// drawnWords finds the words that could be keys by their look alone.
func drawnWords(text string, kind textKind) []find {
	var finds []find
	add := func(start int, word, hex string) {
		before := text[max(0, start-200):start]
		if !placeholder(word) && !counting(word) && standsAsKey(before, word, hex, kind) {
			finds = append(finds, find{start: start, end: start + len(word)})
		}
	}
	for start, word := range words(text, "_+-") {
		if len(word) < shortestDrawn {
			continue
		}
		hex := hexadecimal().FindString(word)
		if strings.ContainsFunc(hex, digit) && strings.ContainsFunc(hex, unicode.IsLetter) {
			add(start, word, hex)
		} else if drawnParts(word) {
			add(start, word, "")
		}
	}
	// Slashes can cut a key in base64 into parts that are each too short.
	for start, word := range words(text, "+/") {
		if len(word) >= 2*shortestDrawn && switches(word)*4 >= len(word) && drawn(word) && !hexadecimal().MatchString(word) {
			add(start, word, "")
		}
	}
	return finds
}

const (
	shortestDrawn = 16
	commitLength  = 40
)

// standsAsKey judges a drawn word by the text before it. hex is its part in hexadecimal, if any.
func standsAsKey(before, word, hex string, kind textKind) bool {
	// attached is the URL or path that the word is a part of.
	attached := before[strings.LastIndexAny(before, " \t\n\"'`(<[,")+1:]
	if name, rest, found := strings.Cut(attached, "="); found && !strings.Contains(name, "/") {
		attached = rest
	}
	isURL := strings.Contains(attached, "://")
	switch {
	case publicPlace().MatchString(attached + word), namesID(before, word, isURL):
		return false
	case isURL:
		return kind != prose || serviceURL().MatchString(attached)
	case hex == "", speaksOfSecret(before):
		return true
	}
	// Commits and ids look just like keys in hexadecimal, so those need more evidence.
	assigned := strings.HasSuffix(strings.TrimRight(before, `"'`), "=")
	isValue := assigned || strings.TrimRight(before, `"'`) != before || strings.HasSuffix(before, ": ")
	switch kind {
	case prose:
		return assigned && len(hex) != commitLength
	case commandLine:
		return isValue
	default:
		return isValue || len(hex) != commitLength
	}
}

// drawnParts allows for the few dashes that fall in a key by chance. A name such
// as Qwen3-Coder-480B-A35B has many.
func drawnParts(word string) bool {
	parts := strings.FieldsFunc(word, func(r rune) bool { return !alnum(r) })
	if slices.ContainsFunc(parts, func(part string) bool { return len(part) >= shortestDrawn && drawn(part) }) {
		return true
	}
	return len(word) >= 20 && len(word) >= 7*len(parts) && switches(word)*4 >= len(word) && drawn(word)
}

// counting is true of alphabets, and of the keys that manuals make up.
func counting(word string) bool {
	return mentions(word, "abcdefg 1234567 abc123d a1b2c3d4 550e8400 qwerty")
}

// namesID reports whether the name just before a word, or its own prefix, says
// that it is a checksum or an id.
func namesID(before, word string, isURL bool) bool {
	const ids = "sha sha1 sha256 sha384 sha512 md5 hash checksum digest integrity fingerprint commit rev revision ref etag " +
		"id ids uuid guid resume ses msg toolu call req acct public pubkey rsa ed25519 address tenant"
	prefix, _, _ := strings.Cut(strings.ReplaceAll(word, "_", "-"), "-")
	if among(prefix, ids) {
		return true
	}
	names := nameWords(before[max(0, len(before)-40):])
	if isURL {
		// In a URL, what follows id= is often the key itself.
		return len(names) > 0 && among(names[len(names)-1], "accounts commit")
	}
	return len(names) > 0 && among(names[len(names)-1], ids)
}

// speaksOfSecret reports whether the last few words mention a key or the like.
func speaksOfSecret(before string) bool {
	return slices.ContainsFunc(nameWords(before[max(0, len(before)-60):]), func(word string) bool { return among(word, passwordWords+" "+keyWords) })
}
