package mask

import (
	"slices"
	"strings"
	"unicode"
)

// The words that end the name of a secret.
const (
	passwordWords = "password passwd passphrase pass pwd pw pgpassword"
	keyWords      = "key keys apikey token tokens authtoken secret pat auth authorization bearer credential credentials cookie signature"
)

// nameHints spare nearly every word the cost of being split.
var nameHints = strings.Fields("pass pw key token secret pat auth bearer credential cookie signature")

var (
	nameWord = lazily(`[A-Z]+[0-9]*[a-z0-9]*|[a-z0-9]+`)
	// given matches what follows a name that is given a value: an assignment, a default
	// in a shell or in getenv, the next item of a list, or a flag's argument.
	given = lazily(`^(\\?["']?\]?[ \t]*(?::-|:=|=>|[:=])[ \t]*|\\?["'],\s*|["']?[)\]]?[ \t]*(?:\|\||\?\?|or)[ \t]*|[ \t]+)` +
		`(\\?["'])?(?:(?i:bearer|basic|token)[ \t]+)?`)
	variableName = lazily(`^[A-Z]+(?:_[A-Z0-9]+)+$|^%\w+%$`)
	fileOrURL    = lazily(`://|^[\w./-]+\.(?:json|pem|txt|key|md|sh|toml|ya?ml|env)$`)
)

// nameWords splits AZURE_KEY, api-key or apiKey into words in lower case.
func nameWords(name string) []string {
	words := nameWord().FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func among(word, list string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

// secrecy is how surely a name says that its value is a secret.
type secrecy int

const (
	notSecret secrecy = iota
	// maybeSecret is a name such as "key" or "auth", which may as well hold "ctrl+k" or "oauth".
	maybeSecret
	secretKey
	secretPassword
)

func secrecyOf(name string) secrecy {
	words := slices.DeleteFunc(nameWords(name), func(word string) bool {
		return strings.TrimFunc(word, digit) == "" || among(word, "value prod dev")
	})
	if len(words) == 0 {
		return notSecret
	}
	switch last := strings.TrimRightFunc(words[len(words)-1], digit); {
	case slices.Contains(words, "public"):
		return notSecret
	case among(last, "pass pwd pw") && len(words) == 1:
		return maybeSecret
	case among(last, passwordWords):
		return secretPassword
	case among(last, "apikey token authtoken secret authorization"),
		among(last, "key pat") && len(words) > 1 && (name == strings.ToUpper(name) || mentions(name, "api access secret private")):
		return secretKey
	case among(last, keyWords):
		return maybeSecret
	}
	return notSecret
}

// namedValues finds the literals that are given to the name of a secret.
func namedValues(text string, kind textKind) []find {
	var finds []find
	for at, name := range words(text, "_-") {
		lower := strings.ToLower(name)
		if !slices.ContainsFunc(nameHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		after := at + len(name)
		rest := text[after:min(len(text), after+4096)]
		level := secrecyOf(name)
		if level == notSecret {
			continue
		}
		between := given().FindStringSubmatch(rest)
		if between == nil {
			continue
		}
		sign, quote, isFlag := strings.TrimSpace(between[1]), between[2], name[0] == '-'
		ends := " \t\r\n\"'`,;&\\)}"
		if quote != "" {
			ends = quote + "\n"
		}
		value := rest[len(between[0]):]
		if end := strings.IndexAny(value, ends); end >= 0 {
			value = value[:end]
		}
		switch {
		case value == "", value[0] == '-' && !drawn(value), sign == "" && !isFlag:
			continue
		case strings.HasSuffix(sign, ",") && !isFlag, quote == "" && !isFlag && between[1] != "=" && sign != ":-":
			// The next item of a list, or a bare word after a colon, is often just another name.
			level = maybeSecret
		}
		if couldBe(level, value, kind) {
			start := after + len(between[0])
			finds = append(finds, find{start: start, end: start + len(value)})
		}
	}
	return finds
}

// couldBe reports whether a value that is given to such a name could be real.
// In settings nearly any could. Scripts and manuals are full of made-up ones.
func couldBe(level secrecy, value string, kind textKind) bool {
	if reference(value) || placeholder(value) || variableName().MatchString(value) || fileOrURL().MatchString(value) ||
		strings.Contains(value, "${") || strings.Contains(value, "$(") {
		return false
	}
	isWord := !strings.ContainsAny(value, " ([{<\\|")
	switch {
	case isWord && len(value) >= 12 && drawn(value) && random(value) && (kind == settings || kind == commandLine || !counting(value)):
		return true
	case level == maybeSecret:
		return false
	case kind == prose:
		return level == secretPassword && isWord && chosen(value) && value != strings.ToLower(value)
	case kind == script:
		return isWord && (chosen(value) || level == secretPassword && len(value) >= 6 && !madeUp(value))
	case level == secretPassword:
		return !madeUp(value)
	}
	return isWord && len(value) >= 6 && !madeUp(value)
}

// madeUp is true of what people write where no real secret is needed.
func madeUp(value string) bool {
	if !strings.ContainsFunc(value, alnum) {
		return true
	}
	return !strings.ContainsFunc(value, digit) && !strings.ContainsFunc(value, unicode.IsSymbol) &&
		mentions(value, "key token pass secret test ollama studio local needed required used empty anything replace todo string postgres")
}
