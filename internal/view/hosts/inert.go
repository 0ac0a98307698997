package hosts

import (
	"reflect"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor/rules"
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
			if field := v.Field(i); isCommand(v.Type(), i) {
				field.SetString(overview.Spelled(field.String()))
			} else if field.CanSet() {
				disarm(field)
			}
		}
	default:
	}
}

// isCommand tells the fields that may hold a command, which would mean something else without its line breaks.
func isCommand(owner reflect.Type, field int) bool {
	name := owner.Field(field).Name
	return owner == reflect.TypeFor[rules.Dialog]() && name == "Text" || owner == reflect.TypeFor[history.Answer]() && name == "Question"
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
