package rawjson

// skipText moves on from i over bytes that cannot end a string, 16 at a time, and
// may stop early. Source code has an escaped quote every few words, and stopping
// for each would be a quarter of the time that a transcript takes.
//
//go:noescape
func skipText(data []byte, i int) int
