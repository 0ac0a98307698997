package claude

import "github.com/practice-watch/practice-watch/internal/rawjson"

// record is the part of a transcript line that is of use. Its strings point
// into the line, so whatever outlives the line must be decoded first.
type record struct {
	kind, subtype, timestamp         rawjson.Text
	cwd, branch, version, entrypoint rawjson.Text
	sidechain, meta, summary, failed bool
	origin, errorKind                rawjson.Text
	resetsAt                         int
	response, model, stop            rawjson.Text
	context, output                  int
	blocks                           []block
	attachment, attachmentMode       rawjson.Text
}

// block is one part of a message's content.
type block struct {
	kind, text, id, name rawjson.Text
	command, file        rawjson.Text
	isError              bool
}

var textKind = rawjson.Text("text")

// parse fills r from one line, and reports whether the line is a record.
func (r *record) parse(line []byte) bool {
	*r = record{blocks: r.blocks[:0]}
	s := rawjson.Scan(line)
	for key := range s.Members {
		switch string(key) {
		case "type":
			r.kind = s.Text()
		case "subtype":
			r.subtype = s.Text()
		case "timestamp":
			r.timestamp = s.Text()
		case "cwd":
			r.cwd = s.Text()
		case "gitBranch":
			r.branch = s.Text()
		case "version":
			r.version = s.Text()
		case "entrypoint":
			r.entrypoint = s.Text()
		case "isSidechain":
			r.sidechain = s.Value().True()
		case "isMeta":
			r.meta = s.Value().True()
		case "isCompactSummary":
			r.summary = s.Value().True()
		case "isApiErrorMessage":
			r.failed = s.Value().True()
		case "error":
			r.errorKind = s.Text()
		case "origin":
			r.parseOrigin(&s)
		case "quotaLimits":
			r.parseQuota(&s)
		case "message":
			r.parseMessage(&s)
		case "content":
			r.parseContent(&s)
		case "attachment":
			r.parseAttachment(&s)
		default:
			s.Value()
		}
	}
	return !s.Broken() && len(r.kind) > 0
}

func (r *record) parseOrigin(s *rawjson.Scanner) {
	for key := range s.Members {
		if value := s.Text(); key.Is("kind") {
			r.origin = value
		}
	}
}

func (r *record) parseQuota(s *rawjson.Scanner) {
	for key := range s.Members {
		if value := s.Value().Count(); key.Is("resetsAt") {
			r.resetsAt = value
		}
	}
}

func (r *record) parseAttachment(s *rawjson.Scanner) {
	for key := range s.Members {
		switch string(key) {
		case "type":
			r.attachment = s.Text()
		case "commandMode":
			r.attachmentMode = s.Text()
		case "prompt":
			r.parseContent(s)
		case "isMeta":
			r.meta = s.Value().True()
		case "origin":
			r.parseOrigin(s)
		default:
			s.Value()
		}
	}
}

func (r *record) parseMessage(s *rawjson.Scanner) {
	for key := range s.Members {
		switch string(key) {
		case "id":
			r.response = s.Text()
		case "model":
			r.model = s.Text()
		case "stop_reason":
			r.stop = s.Text()
		case "content":
			r.parseContent(s)
		case "usage":
			r.parseUsage(s)
		default:
			s.Value()
		}
	}
}

func (r *record) parseUsage(s *rawjson.Scanner) {
	for key := range s.Members {
		switch string(key) {
		case "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens":
			r.context += s.Value().Count()
		case "output_tokens":
			r.output = s.Value().Count()
		default:
			s.Value()
		}
	}
}

func (r *record) parseContent(s *rawjson.Scanner) {
	if s.Peek() == '"' {
		r.blocks = append(r.blocks, block{kind: textKind, text: s.Text()})
		return
	}
	for ok := s.Enter('['); ok && s.More(); {
		var b block
		if b.parse(s); len(b.kind) > 0 {
			r.blocks = append(r.blocks, b)
		}
	}
}

func (b *block) parse(s *rawjson.Scanner) {
	for key := range s.Members {
		switch string(key) {
		case "type":
			b.kind = s.Text()
		case "text":
			b.text = s.Text()
		case "id", "tool_use_id":
			b.id = s.Text()
		case "name":
			b.name = s.Text()
		case "is_error":
			b.isError = s.Value().True()
		case "input":
			b.parseInput(s)
		case "content":
			b.parseResult(s)
		default:
			s.Value()
		}
	}
}

func (b *block) parseInput(s *rawjson.Scanner) {
	for key := range s.Members {
		switch value := s.Text(); string(key) {
		case "command":
			b.command = value
		case "file_path", "notebook_path":
			b.file = value
		}
	}
}

// parseResult keeps a tool's output, or its last text part.
func (b *block) parseResult(s *rawjson.Scanner) {
	if s.Peek() == '"' {
		b.text = s.Text()
		return
	}
	for ok := s.Enter('['); ok && s.More(); {
		for key := range s.Members {
			if value := s.Text(); key.Is("text") {
				b.text = value
			}
		}
	}
}
