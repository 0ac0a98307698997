//go:build !amd64

package rawjson

func skipText(_ []byte, i int) int { return i }
