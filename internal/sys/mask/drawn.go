package mask

import (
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
		if !alnum(a) || !alnum(b) || digit(a) && digit(b) {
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
	longWord = lazily(`[A-Za-z0-9][A-Za-z0-9_+-]{15,}`)
	// hexadecimal also matches a UUID.
	hexadecimal = lazily(`(?i)[0-9a-f]{20,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// publicPlace is a path on this machine, embedded data, or a page whose address holds an id.
	publicPlace = lazily(`^(?:[~.]*|\$\{?\w+\}?)/+[.a-zA-Z][a-z0-9._-]*/|^data:|^file://|` +
		`(?:github\.com|githubusercontent\.com|gitlab\.com|youtube\.com|youtu\.be|(?:docs|drive)\.google\.com|notion\.(?:so|site)|` +
		`figma\.com|medium\.com|unsplash\.com|gstatic\.com|huggingface\.co|shields\.io)[/:#][^?]*(?:\?v=)?$`)
	// serviceURL is an address that a program calls, and that may carry its key.
	serviceURL = lazily(`(?i)://[^\s]*(?:api|hook|mcp|rpc|ping|push|ntfy|notify|bot|sse|ingest|infura|alchemy|key|token)`)
)

// drawnWords finds the words that could be keys by their look alone.
func drawnWords(text string, kind textKind) []find {
	var finds []find
	for _, match := range longWord().FindAllStringIndex(text, -1) {
		word, before := text[match[0]:match[1]], text[max(0, match[0]-200):match[0]]
		hex := hexadecimal().FindString(word)
		isHex := strings.ContainsFunc(hex, digit) && strings.ContainsFunc(hex, unicode.IsLetter)
		if !isHex && !drawnParts(word) || placeholder(word) || counting(word) {
			continue
		}
		// attached is the URL or path that the word is a part of.
		attached := before[strings.LastIndexAny(before, " \t\n\"'`(<[,")+1:]
		if name, rest, found := strings.Cut(attached, "="); found && !strings.Contains(name, "/") {
			attached = rest
		}
		isURL := strings.Contains(attached, "://")
		isValue := strings.TrimRight(before, `="'`) != before || strings.HasSuffix(before, ": ") || strings.HasSuffix(before, ":-")
		switch {
		case publicPlace().MatchString(attached), namesID(before, word, isURL):
			continue
		case kind == prose && isURL && !serviceURL().MatchString(attached):
			continue
		// Commits and ids look just like keys in hexadecimal, so those need more evidence.
		case isHex && !isURL && !speaksOfSecret(before) && (kind == prose || !isValue):
			continue
		}
		finds = append(finds, find{start: match[0], end: match[1]})
	}
	return finds
}

// drawnParts allows for the few dashes that fall in a key by chance. A name such
// as Qwen3-Coder-480B-A35B has many.
func drawnParts(word string) bool {
	parts := strings.FieldsFunc(word, func(r rune) bool { return !alnum(r) })
	if slices.ContainsFunc(parts, func(part string) bool { return len(part) >= 16 && drawn(part) }) {
		return true
	}
	return len(word) >= 20 && len(word) >= 7*len(parts) && switches(word)*3 >= len(word) && drawn(word)
}

// counting is true of alphabets, and of the keys that manuals make up.
func counting(word string) bool { return mentions(word, "abcdef 123456 abc123 a1b2c3 550e8400 qwerty") }

// namesID reports whether the name just before a word, or its own prefix, says
// that it is a checksum or an id.
func namesID(before, word string, isURL bool) bool {
	const ids = "sha sha1 sha256 sha384 sha512 md5 hash checksum digest integrity fingerprint commit rev revision ref etag " +
		"id ids uuid guid session resume ses msg toolu call req public pubkey rsa ed25519 address tenant"
	prefix, _, _ := strings.Cut(strings.ReplaceAll(word, "_", "-"), "-")
	if among(prefix, ids) {
		return true
	}
	names := nameWords(before[max(0, len(before)-40):])
	return !isURL && len(names) > 0 && among(names[len(names)-1], ids)
}

// speaksOfSecret reports whether the line so far mentions a key or the like.
func speaksOfSecret(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return slices.ContainsFunc(nameWords(line), func(word string) bool { return among(word, passwordWords+" "+keyWords) })
}
