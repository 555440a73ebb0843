// Package acptest is a scripted agent that speaks the Agent Client Protocol, for tests.
//
// A Go test calls [Main] first in TestMain, and gives [Command] to an acp
// backend. Anything else builds ./internal/testkit/acptest/scripted-agent.
//
// A prompt is a script: steps with "; " between them. Any other prompt is
// answered with "heard: " and its text.
//
//	say TEXT       a chunk of the answer; think TEXT is one of its thought
//	recall         says the conversation's earlier prompts, with | between them
//	preface        says what the host has put ahead of this prompt, such as a transcript
//	tool TITLE     a tool call that is pending, then completed
//	plan TEXT      a plan of one entry
//	ask [TITLE]    asks for permission (options always, yes, no), and says the answer or "cancelled"
//	edit PATH      the same for a call with a diff from "old" to "new", which the request only names
//	choose         the same with two options that allow once: production and staging
//	form [SCHEMA]  asks a question, by default for a required port and an optional level; says the reply's JSON
//	request METHOD JSON   sends any request, and says the reply's JSON
//	message ID TEXT       a chunk of the answer, with a message id
//	grow N         a tool call that sends all its output again with each of N lines, and stays open
//	log TEXT       a line on stderr
//	end [JSON]     answers the prompt, with more fields in the result; later steps come between turns
//	withdraw       asks for permission, takes that back at once, and says the answer
//	notice TEXT    a warning: as a notice if the client takes those, else in the answer
//	wait           waits for steering and says it, or for a cancellation
//	await FILE     waits until the file exists, or for a cancellation
//	hang           never ends, and ignores a cancellation
//	run COMMAND    runs a line of shell, and says its output
//	burst N        says "0 ", "1 " and so on, in N chunks
//	relay FILE     says each line of the file as it comes, as from a FIFO
//	big N          says N bytes in one chunk
//	bigtool N      a tool call whose rawOutput has N bytes
//	update JSON    sends any update; raw LINE writes any line
//	switch MODE    changes its own mode
//	settings       says its mode and model, as "ask/small"
//	config         says its other options, effort and fast, as "low/true"
//	fail TEXT      answers the prompt with an error; login does so with "login needed"
//	stop REASON    ends the prompt with that stop reason
//	die [TEXT]     writes to stderr and exits with 1
//	exit           exits as soon as it has answered the prompt
//	deaf           stops reading its input, and hangs
//	mute           closes its output, and hangs
//
// Flags:
//
//	--resume=HOW   resume (both ways, the default), load, or none
//	--settings=HOW config (as config options, the default), legacy, or none;
//	               the modes are ask and code, the models small and large
//	--fork=HOW     end (it copies all of a conversation, the default), none, or point: then it
//	               poses as Claude's adapter, and also forks after a prompt with a step "message"
//	--list=false   doesn't list its conversations, which it otherwise does ten to a page
//	--store=DIR    keeps its conversations there, as a fork into another directory needs; see [Store]
//	--steerable    offers steering, and declines the text "decline"
//	--login        needs a login to open a conversation
//	--attachments  takes images and embedded resources
//	--ask-mode=ID  has that id for the mode ask
//	--play=FILE    if the file exists at a prompt, deletes it and follows its text in place of the prompt's
//	--banner       prints lines that aren't JSON first
//
// When it loads a conversation, it replays each prompt with its steps "message", or else the answer "replayed".
//
// Its files are in its working directory. It appends its process id to [PIDFile]
// and each line it reads to [InputFile]. While "hold-start" exists it doesn't
// answer initialize, while "hold-exit" does it survives SIGTERM and
// end-of-file, and if "fail-start" does it exits with that file's text on stderr.
// If "needs-login" exists at its start, it needs a login for a prompt. The method "saved"
// logs it in, and so does "terminal", its own command with the argument login, which deletes that file.
// While "hold-login" exists it doesn't answer a request to log in.
// While "hold-choice" exists it takes a mode, a model or an option, and holds back its answer.
package acptest

import "os"

// Files that the agent writes.
const (
	PIDFile   = "agent.pids"
	InputFile = "agent.input"
)

const marker = "scripted-agent"

// Command returns the command that runs the agent in this binary, which must call [Main].
func Command(flags ...string) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return append([]string{self, marker}, flags...)
}

// Main runs the agent if this process was started by [Command], and otherwise returns.
func Main() {
	if len(os.Args) > 1 && os.Args[1] == marker {
		Run(os.Args[2:])
	}
}
