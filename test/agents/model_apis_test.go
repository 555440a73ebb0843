//go:build realagents && linux

package agents

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/google/uuid"
)

// textOf reads a message's content, which is a string or a list of parts.
func textOf(content json.RawMessage) (text string) {
	var parts []struct{ Text string }
	_ = json.Unmarshal(content, &text)
	_ = json.Unmarshal(content, &parts)
	for _, part := range parts {
		text += part.Text
	}
	return text
}

// typed sends events that repeat their name as their type.
func typed(send func(string, any)) func(string, object) {
	return func(event string, data object) {
		data["type"] = event
		send(event, data)
	}
}

// chatAPI is OpenAI's chat completions, which opencode and Qwen Code call.
type chatAPI struct {
	Model    string
	Messages []struct {
		Role    string
		Content json.RawMessage
		CallID  string `json:"tool_call_id"`
	}
	Tools []struct{ Function struct{ Name string } }
}

func (c *chatAPI) question(*http.Request) question {
	q := question{model: c.Model}
	for _, message := range c.Messages {
		if message.Role == "user" || message.Role == "tool" {
			q.said = append(q.said, remark{textOf(message.Content), message.CallID})
		}
	}
	for _, tool := range c.Tools {
		q.tools = append(q.tools, tool.Function.Name)
	}
	return q
}

func (c *chatAPI) stream(send func(string, any), a answer) {
	chunk := func(delta object, finish, usage any) {
		send("", object{
			"id": "mock", "object": "chat.completion.chunk", "created": 1, "model": c.Model,
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}, "usage": usage,
		})
	}
	delta, finish := object{"role": "assistant", "content": a.text}, "stop"
	if a.callID != "" {
		call := object{"index": 0, "id": a.callID, "type": "function", "function": object{"name": a.tool, "arguments": a.arguments}}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	if chunk(delta, nil, nil); !a.stalls {
		chunk(object{}, finish, object{"prompt_tokens": inputTokens, "completion_tokens": outputTokens, "total_tokens": inputTokens + outputTokens})
		send("", "[DONE]")
	}
}

// responsesAPI is OpenAI's responses, which Codex calls.
type responsesAPI struct {
	Model string
	Input []struct {
		Type, Role      string
		Content, Output json.RawMessage
		CallID          string `json:"call_id"`
	}
	Tools []struct {
		Name string
		// Tools makes this one a namespace, as for an MCP server.
		Tools []struct{ Name string }
	}
}

func (r *responsesAPI) question(*http.Request) question {
	q := question{model: r.Model}
	for _, item := range r.Input {
		if item.Role == "user" || item.Type == "function_call_output" {
			q.said = append(q.said, remark{textOf(item.Content) + textOf(item.Output), item.CallID})
		}
	}
	for _, tool := range r.Tools {
		q.tools = append(q.tools, tool.Name)
		for _, inner := range tool.Tools {
			q.tools = append(q.tools, tool.Name+" "+inner.Name)
		}
	}
	return q
}

func (r *responsesAPI) stream(untyped func(string, any), a answer) {
	send, id := typed(untyped), uuid.NewString()
	send("response.created", object{"response": object{"id": id}})
	item := object{"type": "function_call", "call_id": a.callID, "name": a.tool, "arguments": a.arguments}
	if namespace, name, nested := strings.Cut(a.tool, " "); nested {
		item["namespace"], item["name"] = namespace, name
	}
	if a.callID == "" {
		item = object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{}}
		send("response.output_item.added", object{"item": item})
		send("response.output_text.delta", object{"delta": a.text})
		item["content"] = []object{{"type": "output_text", "text": a.text}}
	}
	if !a.stalls {
		send("response.output_item.done", object{"item": item})
		usage := object{"input_tokens": inputTokens, "output_tokens": outputTokens, "total_tokens": inputTokens + outputTokens}
		send("response.completed", object{"response": object{"id": id, "usage": usage}})
	}
}

// messagesAPI is Anthropic's, which Claude calls.
type messagesAPI struct {
	Model    string
	Messages []struct {
		Role    string
		Content json.RawMessage
	}
	Tools []struct{ Name string }
}

func (m *messagesAPI) question(*http.Request) question {
	q := question{model: m.Model}
	for _, message := range m.Messages {
		var blocks []struct {
			Text    string
			Content json.RawMessage
			CallID  string `json:"tool_use_id"`
		}
		if message.Role == "assistant" {
			continue
		}
		if json.Unmarshal(message.Content, &blocks) != nil {
			q.said = append(q.said, remark{text: textOf(message.Content)})
		}
		for _, block := range blocks {
			q.said = append(q.said, remark{block.Text + textOf(block.Content), block.CallID})
		}
	}
	for _, tool := range m.Tools {
		q.tools = append(q.tools, tool.Name)
	}
	return q
}

func (m *messagesAPI) stream(untyped func(string, any), a answer) {
	send, usage := typed(untyped), object{"input_tokens": inputTokens, "output_tokens": outputTokens}
	block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": a.text}, "end_turn"
	if a.callID != "" {
		block = object{"type": "tool_use", "id": a.callID, "name": a.tool, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": a.arguments}, "tool_use"
	}
	send("message_start", object{"message": object{
		"id": "msg_" + uuid.NewString(), "type": "message", "role": "assistant", "model": m.Model, "content": []object{}, "usage": usage,
	}})
	send("content_block_start", object{"index": 0, "content_block": block})
	if send("content_block_delta", object{"index": 0, "delta": delta}); !a.stalls {
		send("content_block_stop", object{"index": 0})
		send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": usage})
		send("message_stop", object{})
	}
}

// geminiAPI is Google's streamGenerateContent.
type geminiAPI struct {
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse struct {
				ID, Name string
				Response struct{ Output, Error string }
			}
		}
	}
	Tools []struct{ FunctionDeclarations []struct{ Name string } }
}

func (g *geminiAPI) question(r *http.Request) (q question) {
	q.model, _, _ = strings.Cut(r.PathValue("call"), ":")
	for _, content := range g.Contents {
		for _, part := range content.Parts {
			if result := part.FunctionResponse; content.Role == "user" {
				q.said = append(q.said, remark{part.Text + result.Response.Output + result.Response.Error, cmp.Or(result.ID, result.Name)})
			}
		}
	}
	for _, tool := range g.Tools {
		for _, function := range tool.FunctionDeclarations {
			q.tools = append(q.tools, function.Name)
		}
	}
	return q
}

func (g *geminiAPI) stream(send func(string, any), a answer) {
	part := object{"text": a.text}
	if a.callID != "" {
		part = object{"functionCall": object{"id": a.callID, "name": a.tool, "args": json.RawMessage(a.arguments)}}
	}
	candidate := object{"content": object{"role": "model", "parts": []object{part}}}
	if !a.stalls {
		candidate["finishReason"] = "STOP"
	}
	usage := object{"promptTokenCount": inputTokens, "candidatesTokenCount": outputTokens, "totalTokenCount": inputTokens + outputTokens}
	send("", object{"candidates": []object{candidate}, "usageMetadata": usage})
}

// effort reads the reasoning effort, wherever the API has it.
func (r request) effort() string {
	var body struct {
		Chat      string                  `json:"reasoning_effort"`
		Responses struct{ Effort string } `json:"reasoning"`
		Messages  struct{ Effort string } `json:"output_config"`
	}
	_ = json.Unmarshal(r.body, &body)
	return cmp.Or(body.Chat, body.Responses.Effort, body.Messages.Effort)
}
