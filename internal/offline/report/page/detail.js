
// The chosen turn, message or mail, and the list to choose from.

const mailById = new Map(report.mail.map((mail) => [mail.id, mail]));

function facts(...pairs) {
  return el("dl", "", ...pairs.filter((pair) => pair?.[1]).flatMap(([name, value]) => [el("dt", "", name), el("dd", "", value)]));
}

const textBlock = (title, text) => [el("h3", "", title), scrollable(text)];
/** A block that opens at its end. */
const endBlock = (title, text) => [el("h3", "", title), Object.assign(scrollable(text), { className: "end" })];

function markLine(mark) {
  const answer = mark.until ? `${mark.answer}, after ${duration(mark.until - mark.at)}` : mark.waits ? "waits for an answer" : "never answered";
  const text = mark.kind === "steering" ? `steering: ${mark.text}` : `${mark.kind}: ${mark.text} — ${answer}`;
  return el("li", "", el("i", `key ${mark.kind === "steering" ? "steering" : "approval"}`), `${clock(mark.at)}  ${text}`);
}

function outputView(turn) {
  const dropped = turn.dropped ? ` (${number(turn.dropped)} bytes past the limit were not kept)` : "";
  if (turn.items.length) return conversationView(turn, dropped);
  return turn.output ? endBlock((turn.earlier ? "End of its output" : "Output") + dropped, turn.output.trimEnd()) : [el("h3", "", `No output${dropped}`)];
}

function messageView(message) {
  const mail = mailById.get(message.mailId);
  return [...textBlock(message.from ? "Message: a card for mail" : "Message", message.text), ...(mail ? textBlock("The mail", mailText(mail)) : [])];
}

function unstartedDetail(message) {
  return [
    el("div", "who", el("h2", "", `${message.lane.name} · message ${shortId(message.messageId)}`), pill(message.tone === "queued" ? "running" : "cancelled", message.fate)),
    ...messageView(message),
    facts(
      ["Mail from", message.from],
      ["Queued", moment(message.queued, true)],
      ["Starts", condition(message)],
      ["Submitted by", message.origin],
      ["Reason", message.since],
      message.retractedAt && ["Retracted", moment(message.retractedAt, true) + (message.byRecovery ? ", with a turn that was cut short" : "")],
      message.fate === "paused" && ["To let it run", el("code", "command", message.lane.resumeCommand)],
      ["Message", el("code", "", message.messageId)],
    ),
  ];
}

function turnDetail(turn) {
  const ending = turn.ended ? outcome(turn) : `the next host records ${outcome(turn)}`;
  return [
    el("div", "who", el("h2", "", `${turn.lane.name} · ${turn.inherited ? "inherited " : ""}turn ${shortId(turn.id)}`), pill(turn.tone, verdict(turn))),
    ...messageView(turn),
    ...(turn.stderr && lastLine(turn.stderr) !== lastLine(turn.output) ? endBlock("Its last lines of stderr", turn.stderr) : []),
    ...outputView(turn),
    ...changesView(turn),
    ...(turn.log ? endBlock("The agent's last log lines", turn.log.trimEnd()) : []),
    turn.marks.length > 0 && el("h3", "", "Steering, approvals and questions"),
    turn.marks.length > 0 && el("ul", "", ...turn.marks.map(markLine)),
    turn.remarks.length > 0 && el("h3", "", "From the host"),
    turn.remarks.length > 0 && el("ul", "", ...turn.remarks.map((remark) => el("li", "", `${clock(remark.at)}  ${remark.text}`))),
    facts(
      ["Mail from", turn.from],
      ["Submitted by", turn.origin],
      ["Queued", `${moment(turn.queued, true)}${turn.started ? `, for ${duration(turn.started - turn.queued)}` : ""}`],
      turn.started && ["Ran", `${moment(turn.started, true)}, for ${turn.cut ? "at least " : ""}${duration(turn.stopped - turn.started)}`],
      turn.survival && ["With no host", `${survivalNote(turn.survival)} Any further output waits in its spool.`],
      turn.cut && ["Outcome", ending],
      ["Reason", turn.reason],
      ["Tokens", tokensOf(turn)],
      ["Cost", costOf(turn)],
      turn.changes?.command && ["Its diff", el("code", "command", turn.changes.command)],
      ["Turn", el("code", "", turn.id)],
      ["First line", el("code", "", turn.where)],
      ["Last line", el("code", "", turn.whereLast)],
    ),
  ];
}

const mailText = (mail) => (mail.subject ? `${mail.subject}\n\n${mail.body}` : mail.body);

function mailDetail(mail) {
  const woke = mail.lane.turns.find((turn) => turn.mailId === mail.id);
  return [
    el("div", "who", el("h2", "", `${agentName(mail.from)} → ${agentName(mail.to)}`), pill("mail", "mail")),
    ...textBlock("Text", mailText(mail)),
    facts(
      ["Sent", moment(mail.at, true)],
      woke && ["Its card", button("link", () => openItem(woke), `started turn ${shortId(woke.id)}`)],
      ["Mail", el("code", "", mail.id)],
      ["Line", el("code", "", mail.where)],
    ),
  ];
}

let rows = new Map();

function select(item) {
  rows.get(view.selected)?.removeAttribute("aria-current");
  rows.get(item)?.setAttribute("aria-current", "true");
  view.selected = item;
  byId("detail").replaceChildren(...(item.tone === "mail" ? mailDetail(item) : item.fate ? unstartedDetail(item) : turnDetail(item)).filter(Boolean));
  for (const block of byId("detail").querySelectorAll(".end")) block.scrollTop = block.scrollHeight;
  byId("spoken").textContent = `${item.lane.name}: ${item.tone === "mail" ? mailGist(item) : `${gist(item)}, ${verdict(item)}`}`;
  reveal(item);
}

function openItem(item) {
  select(item);
  byId("detail").focus({ preventScroll: true });
  byId("detail").scrollIntoView({ block: byId("detail").offsetHeight < innerHeight ? "nearest" : "start" });
}

function listRow(item) {
  const isMail = item.tone === "mail";
  const row = button("row", () => openItem(item), el("i", `key ${item.tone}`),
    el("span", "who", el("b", "", item.lane.name), el("span", "note", `${item.inherited ? "inherited · " : ""}${isMail ? "mail" : verdict(item)} · ${moment(item.at)}${changesGist(item)}`)),
    el("code", "one-line", isMail ? mailGist(item) : gist(item)), errorLine(item));
  if (item === view.selected) row.setAttribute("aria-current", "true");
  rows.set(item, row);
  return row;
}

const newestFirst = [...turns, ...inherited, ...unstarted, ...report.mail].sort((a, b) => b.at - a.at);

function showList() {
  const [wanted, tone] = [byId("search").value.trim().toLowerCase(), byId("filter").value];
  const said = (item) => (item.items ?? []).flatMap((part) => [part.title, part.state, part.details, part.text]);
  const words = (item) => (item.words ??= [item.lane.name, item.id, item.messageId, item.from, item.text, item.output, item.stderr, item.log, item.subject, item.body, item.changes?.diff, ...said(item)].join("\n").toLowerCase());
  const toneOf = (item) => (item.tone === "admitted" ? "queued" : item.tone);
  const found = newestFirst.filter((item) => (!tone || toneOf(item) === tone) && (!wanted || words(item).includes(wanted)));
  byId("found").textContent = `${number(found.length)} of ${number(newestFirst.length)}, newest first`;
  rows = new Map();
  byId("list").replaceChildren();
  appendPaged(byId("list"), found, listRow, 50);
}
