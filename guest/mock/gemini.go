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
				FunctionResponse *struct{ Response json.RawMessage }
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
			case part.FunctionResponse != nil:
				into.Results = append(into.Results, string(part.FunctionResponse.Response))
			default:
				into.said(part.Text, replied)
				replied = false
			}
		}
	}
	return nil
}

func (gemini) refuse(w http.ResponseWriter, reply Reply) {
	problem := fill(`{"error":{"code":$,"status":"UNAVAILABLE","message":$}}`, reply.Status, http.StatusText(reply.Status))
	if reply.Status == http.StatusTooManyRequests {
		wait := time.Until(reply.ResetsAt).Round(time.Second)
		problem = fill(`{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":$,"details":[`+
			`{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"QUOTA_EXHAUSTED","domain":"cloudcode-pa.googleapis.com"},`+
			`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":$}]}}`,
			fmt.Sprintf("Quota exceeded for this model. Your quota will reset after %s.", wait), fmt.Sprintf("%.0fs", wait.Seconds()))
	}
	w.WriteHeader(reply.Status)
	fmt.Fprint(w, problem)
}

func (gemini) answer(out stream, _ Request, reply Reply) {
	switch {
	case reply.Command != "":
		reply.Tool, reply.Input = "run_shell_command", fill(`{"command":$,"description":"Run the next step"}`, reply.Command)
	case reply.File != "":
		reply.Tool, reply.Input, reply.Text = "write_file", fill(`{"file_path":$,"content":$}`, reply.File, reply.Text), ""
	}
	last := json.RawMessage(`{"text":""}`)
	if reply.Tool != "" {
		last = json.RawMessage(fill(`{"functionCall":{"name":$,"args":$}}`, reply.Tool, json.RawMessage(reply.Input)))
	}
	for word := range reply.words {
		out.event("", `{"candidates":[{"content":{"role":"model","parts":[{"text":$}]}}],"responseId":$}`, word, out.id)
	}
	out.event("", `{"candidates":[{"content":{"role":"model","parts":[$]},"finishReason":"STOP"}],"responseId":$,"usageMetadata":{"promptTokenCount":$,"cachedContentTokenCount":$,"candidatesTokenCount":20,"totalTokenCount":$}}`,
		last, out.id, reply.Tokens, reply.Tokens-1000, reply.Tokens+20)
}
