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

// explain puts an agent's refusal into a sentence that starts with what.
func (a *agent) explain(what string, err error) error {
	switch _, explained := errors.AsType[loginError](err); {
	case err == nil || explained || errors.Is(err, errLost):
		return err
	case hasCode(err, codeLoginNeeded):
		return a.loginError("the agent needs a login: " + err.Error())
	}
	return fmt.Errorf("%s: %w", what, err)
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

// secretName tells the variables that hold keys from those, such as HOME, that an agent's words can't do without.
var secretName = []string{"KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL"}

// secretsOf is needed because agents quote a request that they refuse, and log their settings.
// A value such as "1" or "true" is no secret, and hiding it would garble the text.
func secretsOf(servers []protocol.MCPServer, env []string) *strings.Replacer {
	const shortest = 6
	var values []string
	for _, server := range servers {
		for _, secret := range slices.Concat(server.Env, server.Headers) {
			values = append(values, secret.Value)
		}
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc(secretName, func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) }) // one may start with another
	var pairs []string
	for _, value := range values {
		if quoted := strconv.Quote(value); len(value) >= shortest {
			pairs = append(pairs, value, "[secret]", quoted[1:len(quoted)-1], "[secret]")
		}
	}
	return strings.NewReplacer(pairs...)
}
