package watch_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestLateRequest(t *testing.T) {
	r := newRig(t)
	id := r.agent("one")
	r.prompt(id, "end; await more; edit late.txt")
	r.submit(r.shell("busy"), forever)
	term := r.watch("-s", "busy")
	r.awaitEnd(id)
	r.touch(id, "more")
	term.see(`1 to answer`, `^  one .*answer\? +\? Edit late\.txt *\n▸ busy`)
	term.press("a")
	term.see(`Approval needed`, `^-old *\n\+new`, `y approve`)
	term.press("y")
	term.see(`^↳ after the turn's end *\n✓ Edit late\.txt · allowed`, `!answer`)
}

func TestSeveralWaysToSayYes(t *testing.T) {
	r := newRig(t)
	r.prompt(r.agent("one"), "choose")
	term := r.watch()
	term.see(`^1 To production +2 To staging +3/n Reject`, `^1-3 choose  n deny`)
	term.press("y")
	term.see(`several ways to say yes`)
	term.press("2")
	term.see(`^✓ Deploy · allowed, completed \(To staging\)`, `^staging`)
}

func TestAKeyForAReplacedRequestAnswersNothing(t *testing.T) {
	r := newRig(t)
	id := r.agent("one")
	r.prompt(id, "ask Harmless; ask Harmful; ask Last")
	term := r.watch()
	term.see(`Approval needed.*\nHarmless`, `y approve`)
	r.answer(id, "yes")
	term.see(`Approval needed.*\nHarmful`, `y approve`) // it has settled, and still
	term.press("y")
	term.see(`Not answered: the question before was answered elsewhere`)
	term.press("v")
	term.see(`one asks.*\nHarmful`)
	r.answer(id, "no")
	term.see(`one asks.*\nThe question was answered elsewhere`, `!Harmful`)
	term.press(esc)
	term.see(`Harmful · denied`, `Approval needed.*\nLast`, `y approve`)
	term.press("n")
	term.see(`Not answered`, `n deny`)
	term.press("y")
	term.see(`Last · allowed`)
}

func TestForm(t *testing.T) {
	r := newRig(t)
	r.prompt(r.agent("one"), "form")
	term := r.watch()
	term.see(`answer\? .*\? Which port\?`, `─ Question.*\nWhich port\? *\nPort, Log level *\n1/y Answer +2/n Decline`, `^y answer  n decline`)
	term.press("y")
	term.see(`1 of 2.*\nWhich port\? *\nPort *\na whole number`, `^Port › *$`, `!Log level`)
	term.press(enter)
	term.see(`^Port is missing`)
	term.press("0", enter)
	term.see(`^Port must be at least 1`, `^Port › 0`)
	term.press(backspace, "80", enter, enter) // a double stroke doesn't skip the last field
	term.see(`2 of 2`, `^  1\. Quiet *\n  2\. Loud *\none of these; empty skips it`, `Not sent yet`, `!at least`)
	term.press("3", enter)
	term.see(`^Log level can't be "3"`)
	term.press(backspace, "2", up)
	term.see(`^Port › 80 *$`)
	term.press(esc)
	term.see(`^y answer`)
	term.press("y", "80", enter)
	term.see(`^Log level › 2`, `enter send`)
	term.press(right, enter, enter)
	term.see(`^\? Which port\? · Port: 8080; Log level: Loud`, `"content":\{"level":"loud","port":8080\}`, `✓ completed`, `!Question`, `press enter to type`)
}

func TestDecliningAForm(t *testing.T) {
	r := newRig(t)
	r.prompt(r.agent("one"), "form; form")
	term := r.watch()
	term.see(`n decline`)
	term.press("n")
	term.see(`Which port\? · declined`, `y answer`)
	term.press("y", "8", ctrl('x'))
	term.see(`(?s)· declined.*"decline".*· declined.*"decline"`, `✓ completed`, `!Port ›`)
}

func TestFormAnsweredElsewhere(t *testing.T) {
	r := newRig(t)
	id := r.agent("one")
	r.prompt(id, "form; ask Harm")
	term := r.watch()
	term.see(`y answer`)
	term.press("y", "80")
	term.see(`^Port › 80`)
	r.answer(id, "decline")
	term.see(`answered elsewhere`, `Approval needed.*\nHarm`, `!Port`)
	term.press("1yq", enter) // the rest of the answer
	term.see(`y approve`, `Harm · waiting`, `!answered`)
}

func TestFormWithManyChoices(t *testing.T) {
	r := newRig(t)
	var choices []string
	for i := range 40 {
		choices = append(choices, fmt.Sprintf(`"c%d"`, i+1))
	}
	r.prompt(r.agent("one"), `form {"type":"object","properties":{"pick":{"type":"array","items":{"enum":[`+strings.Join(choices, ",")+`]}}}}`)
	term := r.watch()
	term.see(`y answer`)
	term.press("y")
	term.see(`pgdn show the rest`, ` 1\. c1`, `!c40`)
	term.press(strings.Repeat(pageDown, 4))
	term.see(`40\. c40`)
	term.press("40, 1", enter)
	term.see(`"pick":\["c40","c1"\]`)
}

func TestQuestionWithAURL(t *testing.T) {
	r := newRig(t)
	r.prompt(r.agent("one"), `request elicitation/create {"mode":"url","message":"Sign in","url":"https://example.com/in","elicitationId":"e"}`)
	term := r.watch()
	term.see(`Question.*\nSign in *\nhttps://example\.com/in *\n1/y Accept +2/n Decline`, `y accept`)
	term.press("y")
	term.see(`^\? Sign in · accepted`, `"action":"accept"`)
}
