package hosts

import (
	"reflect"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/view/overview"
)

// disarm rewrites every string under v so that none can act on a terminal. It
// goes by reflection, so that a field added later is covered too.
func disarm(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[overview.Screen]() {
			v.SetString(coloursOnly(v.String()))
		} else {
			v.SetString(screen.Inert(v.String()))
		}
	case reflect.Pointer:
		disarm(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			disarm(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				disarm(v.Field(i))
			}
		}
	default:
	}
}

// coloursOnly keeps a screen's text, line breaks and SGR sequences.
func coloursOnly(capture string) string {
	var kept strings.Builder
	for capture != "" {
		piece, _, n, _ := ansi.DecodeSequence(capture, ansi.NormalState, nil)
		capture = capture[max(n, 1):]
		parameters, isCSI := strings.CutPrefix(piece, "\x1b[")
		switch {
		case piece == "\n" || piece == "\t" || isCSI && strings.TrimLeft(parameters, "0123456789;:") == "m":
			kept.WriteString(piece)
		case !strings.HasPrefix(piece, "\x1b"):
			kept.WriteString(screen.Inert(piece))
		}
	}
	return kept.String()
}
