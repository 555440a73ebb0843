package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// startAfresh is the way out of a conversation that is lost.
const startAfresh = "`runtime-host ledger transcript` shows what was said, and `runtime-host session revive --fresh` " +
	"(session.revive with `fresh: true`) starts a new conversation"

func failure(message string) backend.Outcome {
	return backend.Outcome{Failure: protocol.FailureAgent, Message: message}
}

// Error includes the data, where agents put the cause of an "Internal error".
func (e *rpcError) Error() string {
	text := cmp.Or(e.Message, fmt.Sprintf("error %d", e.Code))
	var detail string
	var fields struct {
		Details, Message string
		AuthMethods      json.RawMessage
	}
	decode(e.Data, &detail)
	decode(e.Data, &fields)
	detail = cmp.Or(detail, fields.Details, fields.Message)
	if data := string(e.Data); detail == "" && fields.AuthMethods == nil && data != "null" && data != "{}" {
		detail = data
	}
	if !strings.Contains(text, detail) {
		text += ": " + detail
	}
	return utf8cut.Clip(text, wordsBytes)
}

func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[*rpcError](err)
	return ok && refusal.Code == code
}

type authMethod struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

// explain puts an agent's refusal into a sentence that starts with what.
func (a *agent) explain(what string, err error) error {
	if err == nil || errors.Is(err, errLost) {
		return err
	}
	if !hasCode(err, codeLoginNeeded) {
		return fmt.Errorf("%s: %w", what, err)
	}
	var ways []string
	for _, method := range a.offers.AuthMethods {
		way := cmp.Or(method.Name, method.ID)
		if method.Description != "" {
			way += " (" + method.Description + ")"
		}
		ways = append(ways, way)
	}
	words := strings.TrimSuffix(err.Error(), ".")
	if ways == nil {
		return fmt.Errorf("the agent needs a login: %s. Log in with its own command, then try again", words)
	}
	return fmt.Errorf("the agent needs a login: %s. Log in, then try again; it offers: %s", words, utf8cut.Clip(strings.Join(ways, "; "), wordsBytes))
}

func withLastWords(cause, stderr string, strays []byte) string {
	if stderr != "" {
		cause += "\nits stderr ends: " + stderr
	}
	if stdout := strings.TrimSpace(strings.ToValidUTF8(string(strays), "")); stdout != "" {
		cause += "\nbeside the protocol, its stdout has: " + stdout
	}
	return cause
}

// withoutSecrets is needed because agents quote a request that they refuse.
// A value such as "1" or "true" is no secret, and hiding it would garble the text.
func (a *agent) withoutSecrets(text string) string {
	const shortest = 6
	for _, server := range a.spec.MCPServers {
		for _, secret := range slices.Concat(server.Env, server.Headers) {
			if len(secret.Value) >= shortest {
				quoted := strconv.Quote(secret.Value)
				text = strings.NewReplacer(secret.Value, "[secret]", quoted[1:len(quoted)-1], "[secret]").Replace(text)
			}
		}
	}
	return text
}
