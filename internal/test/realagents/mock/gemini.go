package mock

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// gemini is the Gemini API.
type gemini struct{}

func (gemini) read(body []byte, into *Request) error {
	var call struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct{}
			}
		}
	}
	if err := json.Unmarshal(body, &call); err != nil {
		return err
	}
	for _, group := range call.Tools {
		for _, tool := range group.FunctionDeclarations {
			into.Tools = append(into.Tools, tool.Name)
		}
	}
	replied := false
	for _, content := range call.Contents {
		for _, part := range content.Parts {
			switch {
			case content.Role == "model":
				replied = part.Text != ""
			case part.FunctionResponse == nil:
				into.said(part.Text, replied)
				replied = false
			}
		}
	}
	return nil
}

func (gemini) limit(_ http.Header, reply Reply) string {
	wait := time.Until(reply.ResetsAt).Round(time.Second)
	return fill(`{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":$,"details":[`+
		`{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"QUOTA_EXHAUSTED","domain":"cloudcode-pa.googleapis.com"},`+
		`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":$}]}}`,
		fmt.Sprintf("Quota exceeded for this model. Your quota will reset after %s.", wait), fmt.Sprintf("%.0fs", wait.Seconds()))
}

func (gemini) answer(out stream, _ Request, reply Reply) {
	part := fill(`{"text":$}`, reply.Text)
	switch {
	case reply.Command != "":
		part = fill(`{"functionCall":{"name":"run_shell_command","args":{"command":$,"description":"Run the next step"}}}`, reply.Command)
	case reply.File != "":
		part = fill(`{"functionCall":{"name":"write_file","args":{"file_path":$,"content":$}}}`, reply.File, reply.Text)
	}
	out.event("", `{"candidates":[{"content":{"role":"model","parts":[$]},"finishReason":"STOP"}],"responseId":$,"usageMetadata":{"promptTokenCount":$,"cachedContentTokenCount":$,"candidatesTokenCount":$,"totalTokenCount":$}}`,
		json.RawMessage(part), out.id, reply.Tokens, reply.Tokens-freshTokens, outputTokens, reply.Tokens+outputTokens)
}
