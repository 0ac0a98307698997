package doorbell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Keys are compared in lower case.
const (
	keyHome       = "kit_home"
	keyFiles      = "watch_files"
	keyIdle       = "watch_idle_minutes"
	keyRetire     = "watch_retire_step"
	keyContext    = "watch_context_percent"
	keyOldSources = "watch_sources"
	keyOldRetire  = "retireonidle"
)

var ourKeys = []string{keyHome, keyFiles, keyIdle, keyRetire, keyContext, keyOldSources, keyOldRetire}

// maxIdleMinutes keeps the duration far from overflow.
const maxIdleMinutes = 1_000_000

// conf is our part of one memory-kit.conf.
type conf struct {
	path    string
	blocks  map[string]block // the first of each key
	repeats map[string]block
}

func (f conf) dir() string       { return filepath.Dir(f.path) }
func (f conf) at(b block) string { return fmt.Sprintf("%s:%d", f.path, b.line) }

func (c *Config) open(dir string) (conf, error) {
	path := filepath.Join(dir, ConfName)
	if !slices.Contains(c.Confs, path) {
		c.Confs = append(c.Confs, path)
	}
	text, err := textfile.Read(path)
	return parseConf(path, text), err
}

func parseConf(path, text string) conf {
	f := conf{path: path, blocks: map[string]block{}, repeats: map[string]block{}}
	for _, b := range topBlocks(text) {
		if _, seen := f.blocks[b.key]; seen {
			f.repeats[b.key] = b
		} else {
			f.blocks[b.key] = b
		}
	}
	return f
}

// adopt makes f the home's conf.
func (c *Config) adopt(f conf, userHome string) {
	if f.path == "" {
		return
	}
	c.Home = f.dir()
	c.readBells(f, userHome)
	c.readIdle(f)
	c.RetireStep, _ = c.text(f, keyRetire)
	c.readPercents(f)
	for _, key := range ourKeys {
		if again, ok := f.repeats[key]; ok {
			c.problem("%s: %s is repeated, and only the one on line %d counts; merge them", f.at(again), key, f.blocks[key].line)
		}
	}
	if b, ok := f.blocks[keyOldSources]; ok {
		c.problem("%s: watch_sources is retired; use %s, with `practice-watch spool` for remote mail", f.at(b), keyFiles)
	}
	if b, ok := f.blocks[keyOldRetire]; ok {
		c.problem("%s: retireOnIdle is retired; use %s and %s", f.at(b), keyIdle, keyRetire)
	}
}

// text is a key's value, empty when the key is absent, and whether it could be read.
func (c *Config) text(f conf, key string) (string, bool) {
	value, err := f.blocks[key].scalar()
	if err != nil {
		c.problem("%s: %s %v", f.at(f.blocks[key]), key, err)
	}
	return oneLine(value), err == nil
}

func (c *Config) readIdle(f conf) {
	value, _ := c.text(f, keyIdle)
	if value == "" {
		return
	}
	minutes, err := strconv.ParseFloat(value, 64)
	if err == nil && minutes > 0 && minutes <= maxIdleMinutes {
		c.IdleAfter = time.Duration(minutes * float64(time.Minute))
		return
	}
	c.problem("%s: %s is %.40q; write a number of minutes above 0, or remove the key", f.at(f.blocks[keyIdle]), keyIdle, value)
}

// readPercents takes 50, 60 as well as either form of a YAML list.
func (c *Config) readPercents(f conf) {
	var bad []string
	separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,[]"'“”%`, r) }
	for _, line := range f.blocks[keyContext].lines {
		for _, word := range strings.FieldsFunc(strings.TrimPrefix(uncomment(line), "- "), separates) {
			if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= 99 {
				c.ContextPercents = append(c.ContextPercents, n)
			} else {
				bad = append(bad, word)
			}
		}
	}
	slices.Sort(c.ContextPercents)
	c.ContextPercents = slices.Compact(c.ContextPercents)
	if bad != nil {
		c.problem("%s: %s holds %.40q; write whole numbers from 1 to 99, with commas between",
			f.at(f.blocks[keyContext]), keyContext, strings.Join(bad, ", "))
	}
}
