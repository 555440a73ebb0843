
// An agent's turn: its messages, tool calls, questions and plans.

/** Colours the lines of a diff, which starts at its two file names. */
function detailLines(details) {
  const lines = details.split("\n");
  const start = lines.findIndex((line, i) => line.startsWith("--- ") && lines[i + 1]?.startsWith("+++ "));
  if (start < 0) return [details];
  const toneOf = (line) => (/^(---|\+\+\+|@@) /.test(line) ? "hunk" : { "+": "added", "-": "removed" }[line[0]]);
  return lines.map((line, i) => el("span", i >= start && toneOf(line), `${line}\n`));
}

function scrollable(...children) {
  return Object.assign(el("pre", "", ...children), { tabIndex: 0 });
}

function stateTone(item) {
  if (item.cutOff) return "cut";
  if (/denied|failed|exit code|error|warning/.test(item.state)) return "failed";
  return item.state.endsWith("completed") ? "completed" : "running";
}

function itemView(item) {
  if (item.kind === "message") return el("p", "item said", item.text.trim());
  const isQuestion = item.kind === "question";
  return el("div", `item ${item.kind}-item`,
    el("div", "who", el("span", "note", item.kind), item.title && el("b", "", item.title), item.state && !isQuestion && pill(stateTone(item), item.state)),
    item.details && scrollable(...detailLines(item.details.trimEnd())),
    item.text && scrollable(item.text.trimEnd()),
    isQuestion && el("p", "", el("span", "note", "answer  "), item.state));
}

function conversationView(turn, remark) {
  const [during, late] = [false, true].map((wanted) => turn.items.filter((item) => Boolean(item.late) === wanted).map(itemView));
  return [
    el("h3", "", (turn.earlier ? "End of the conversation" : "Conversation") + remark), ...during,
    late.length > 0 && el("h3", "", "After the turn"), ...late,
  ];
}

function tokensOf({ usage }) {
  if (!usage) return "";
  const parts = [["inputTokens", "in"], ["outputTokens", "out"], ["thoughtTokens", "thought"], ["cachedReadTokens", "read from cache"], ["cachedWriteTokens", "written to cache"]];
  const known = parts.filter(([field]) => usage[field]).map(([field, name]) => `${number(usage[field])} ${name}`);
  return number(usage.totalTokens) + (known.length ? ` (${known.join(", ")})` : "");
}

const costOf = ({ cost }) => cost && `${cost.amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 4 })} ${cost.currency} for the conversation so far`;
