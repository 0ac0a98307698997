package mask

// Start masks a text, and then cuts it to its first characters.
func Start(text string, most int) string {
	runes := []rune(Secrets(text))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}

// End masks a text, and then cuts it to its last characters.
func End(text string, most int) string {
	runes := []rune(Secrets(text))
	if len(runes) > most {
		return "…" + string(runes[len(runes)-most:])
	}
	return string(runes)
}
