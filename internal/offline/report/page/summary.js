
// The top of the page: what was running, what was lost, and what runs next.

const cutTurns = turns.filter(isCutByLastCrash);
const hostless = turns.filter((turn) => turn.survival && !turn.cut);
const survivors = crash ? turns.filter((turn) => turn.outlived?.includes(crash.epoch) && !isCutByLastCrash(turn) && !turn.survival) : [];
const liveTurns = report.live ? turns.filter((turn) => turn.tone === "running") : [];
const total = (list) => lanes.reduce((sum, lane) => sum + lane[list].length, 0);

// What the page can't speak for.
const unread = report.faults.length > 0;
const readable = unread ? " in what could be read" : "";
const scope = report.partial && lanes.length ? ` in ${lanes[0].name}` : "";
const nothingQueued = unread || scope ? `Nothing is queued${scope}${unread ? ", as far as can be read" : ""}.` : "Nothing: every queue is empty.";

const note = (text) => el("p", "note", text);
const pill = (tone, text) => el("span", `pill ${tone}`, text);
const entry = (name, badge, ...lines) => el("div", "entry", el("div", "who", el("b", "", name), badge), ...lines);
const link = (item) => button("link mono", () => openItem(item.admitted ? item.lane.turns.at(-1) : item), el("span", "few-lines", gist(item)));
const queuedLink = (message) => (condition(message) ? el("div", "who", link(message), el("span", "note verdict", condition(message))) : link(message));
const errorLine = (turn) => turn.stderr && el("code", "error few-lines", lastLine(turn.stderr));

function pagedList(items, render) {
  const list = el("div");
  appendPaged(list, items, render, 3);
  return list;
}

function fillCard(id, tone, entries, otherwise) {
  const card = byId(id);
  if (!entries.length) card.append(el("div", "entry", note(otherwise)));
  else card.classList.add(tone);
  appendPaged(card, entries, (make) => make(), 6);
}

function headline() {
  const [runs, held, later, schedules] = ["runs", "held", "later", "schedules"].map(total);
  const ahead = [
    runs && `${counted(runs, "message")} will run`, held && `${counted(held, "message")} ${held === 1 ? "waits" : "wait"} behind a pause`,
    later && `${counted(later, "message")} ${later === 1 ? "is" : "are"} due later`, schedules && `${counted(schedules, "schedule")} will submit more`,
  ];
  const queue = ahead.filter(Boolean).join("; ") || `Nothing is queued${readable}`;
  const others = report.partial ? " Other sessions are not on this page." : "";
  const faults = `${counted(report.faults.length, "ledger")} could not be read to the end`;
  const now = report.live ? "A host is running." : "No host is running.";
  if (!crash) {
    const title = unread ? faults : liveTurns.length ? `${counted(liveTurns.length, "turn")} running${scope}` : `No crash has cut anything short${scope}`;
    return [title, `${now} ${queue}.${others}`];
  }
  const title = cutTurns.length ? `A crash cut ${counted(cutTurns.length, "turn")} short${scope}`
    : unread ? `The host crashed, and ${faults}`
    : survivors.length + hostless.length ? `${counted(survivors.length + hostless.length, "turn")}${scope} outlived a crash`
    : scope ? `The last crash cut nothing short${scope}` : "The host crashed with no turn running";
  const earlier = turns.filter((turn) => turn.cut).length - cutTurns.length;
  const before = earlier ? ` Earlier crashes cut ${counted(earlier, "turn")} short.` : "";
  const when = crash.at ? `The host's last sign of life was at ${moment(crash.at)}. ` : "";
  const since = crash.recovered ? `A new host recovered at ${moment(crash.recovered)}. ${now}` : report.live ? now : "No host has started since.";
  return [title, `${when}${since} ${queue}.${before}${others}`];
}

function runningEntries() {
  const cut = cutTurns.map((turn) => () => entry(turn.lane.name, pill("cut", verdict(turn)), link(turn), turn.survival && note(survivalNote(turn.survival)),
    note(`Ran for at least ${duration(turn.stopped - turn.at)}. ${turn.ended ? "Recorded" : "The next host records it"} as ${outcome(turn)}.`)));
  const wentOn = survivors.map((turn) => () => entry(turn.lane.name, pill(turn.tone, verdict(turn)), link(turn), note("It went on under the next host.")));
  const live = liveTurns.filter((turn) => !survivors.includes(turn)).map((turn) => () => entry(turn.lane.name, pill("running", `${outcome(turn)} now`), link(turn),
    note(`Started ${duration(report.madeAt - turn.at)} before this report.${turn.waitsFor ? ` It waits for ${turn.waitsFor}.` : ""}`)));
  const unknown = turns.filter((turn) => turn.tone === "unknown").map((turn) => () => entry(turn.lane.name, pill("unknown", "unknown"), link(turn),
    note("Its ledger ends before this turn does.")));
  const alone = hostless.map((turn) => () => entry(turn.lane.name, pill("running", verdict(turn)), link(turn), note(survivalNote(turn.survival))));
  const idle = lanes.filter((lane) => lane.idle).map((lane) => () => entry(lane.name, pill("running", lane.idle.agent ? "idle agent" : "hook"), note(survivalNote(lane.idle))));
  return [...cut, ...alone, ...idle, ...wentOn, ...live, ...unknown];
}

function lossesOf(turn) {
  const lastWords = lastLine(turn.output ?? turn.items.findLast((item) => item.kind === "message")?.text);
  const lines = turn.finished
    ? [note("Nothing: its work was done, and only its stop hooks were left.")]
    : [note(`The rest of the turn. It is not run again. ${lastWords ? "Its last output:" : "It had printed nothing."}`), lastWords && el("code", "few-lines", lastWords)];
  if (!turn.finished && turn.stderr && lastLine(turn.stderr) !== lastWords) lines.push(note("Its last line of stderr:"), errorLine(turn));
  const steering = turn.marks.findLast((mark) => mark.kind === "steering");
  if (steering && !turn.finished) lines.push(note(`Steering that it was handed may not have been read: ${gist(steering)}`));
  const cutOff = turn.items.filter((item) => item.cutOff);
  if (cutOff.length) lines.push(note("Cut off, and perhaps half done:"), pagedList(cutOff, (call) => el("code", "few-lines", gist({ text: call.title }))));
  for (const mark of turn.marks) {
    if (mark.kind !== "steering" && !mark.until) lines.push(note(`${mark.kind === "question" ? "A question" : "An approval"} was never answered: ${gist(mark)}`));
  }
  const dropped = turn.ended
    ? turn.lane.retracted.filter((m) => m.byRecovery && m.retractedAt >= turn.until && m.queued <= turn.stopped)
    : turn.lane.retracts;
  if (dropped.length) lines.push(note("Retracted with it, and never run:"), pagedList(dropped, link));
  return lines;
}

function lostEntries() {
  const entries = report.faults.map((fault) => () => entry("A ledger ends early", pill("cut", "damaged"), note(fault),
    note("What follows that line is unknown. To see what a repair would lose:"), el("code", "command", report.repairCommand)));
  entries.push(...cutTurns.map((turn) => () => entry(turn.lane.name, null, ...lossesOf(turn))));
  for (const torn of crash?.torn ?? []) entries.push(() => entry("A half-written line", null, note(`It was never acknowledged: ${torn}`)));
  if (entries.length && !unread) entries.unshift(() => el("div", "entry", note("No acknowledged message was lost.")));
  return entries;
}

function nextEntries() {
  const entries = [];
  const add = (make) => entries.push(make);
  for (const lane of lanes.filter((l) => l.runs.length)) {
    const waitsFor = lane.runs[0].admitted && lane.turns.at(-1).waitsFor;
    add(() => entry(lane.name, pill("running", report.live ? `${number(lane.runs.length)} will run` : `${number(lane.runs.length)} will run when a host starts`),
      waitsFor && note(`The first waits for ${waitsFor}.`), pagedList(lane.runs, queuedLink)));
  }
  for (const lane of lanes.filter((l) => l.stopHooks.length)) add(() => entry(lane.name, pill("running", "stop hooks"), note(lane.stopHooks.join(", "))));
  for (const lane of lanes.filter((l) => l.held.length)) {
    const why = lane.pausedBy === "failure" ? "A turn failed, so these wait" : "The queue was paused, so these wait";
    const failed = lane.pausedBy === "failure" && lane.turns.findLast((turn) => turn.status === "failed");
    add(() => entry(lane.name, pill("failed", `${number(lane.held.length)} paused`), pagedList(lane.held, queuedLink),
      note(lane.pausedUntil ? `${why} until ${moment(lane.pausedUntil)}, or until you run:` : `${why} until you run:`), el("code", "command", lane.resumeCommand),
      ...(failed && !failed.cut ? [note(`The turn that ${outcome(failed)}:`), link(failed), errorLine(failed)] : [])));
  }
  for (const lane of lanes.filter((l) => l.later.length)) {
    add(() => entry(lane.name, pill("running", `${number(lane.later.length)} due later`), pagedList(lane.later, queuedLink)));
  }
  for (const lane of lanes.filter((l) => l.schedules.length)) {
    add(() => entry(lane.name, pill("running", counted(lane.schedules.length, "schedule")), pagedList(lane.schedules, (s) =>
      el("div", "", el("code", "few-lines", gist(s)), note(`${shortId(s.id)}, ${s.when}${s.nextAt ? `, next at ${moment(s.nextAt)}` : ""}`)))));
  }
  const later = total("later") + total("schedules") > 0 || lanes.some((lane) => lane.pausedUntil && lane.held.length);
  for (const lane of lanes.filter((l) => l.damaged)) add(() => entry(lane.name, pill("cut", "unknown"), note("Its queue can't be known, and nothing runs in it until its ledger can be read.")));
  if (!report.live && (total("runs") || later || hostless.length)) add(() => el("div", "entry", note("To start a host:"), el("code", "command", report.startCommand)));
  for (const lane of crash?.recovered ? lanes : []) {
    const waited = (message, left) => message.queued <= crash.at && left > crash.at;
    const ran = lane.turns.filter((turn) => turn.status !== "admitted" && waited(turn, turn.at));
    const retracted = lane.retracted.filter((message) => !message.byRecovery && waited(message, message.retractedAt));
    if (ran.length) {
      add(() => entry(lane.name, pill("completed", "queued at the crash, run since"),
        pagedList(ran, (turn) => el("div", "who", link(turn), el("span", "note verdict", verdict(turn))))));
    }
    if (retracted.length) add(() => entry(lane.name, pill("cancelled", "queued at the crash, retracted since"), pagedList(retracted, link)));
  }
  if (entries.length && !total("runs") && !total("held") && !later && !total("stopHooks") && !unread) entries.unshift(() => el("div", "entry", note(nothingQueued)));
  return entries;
}

function showSummary() {
  [byId("headline").textContent, byId("lede").textContent] = headline();
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const omitted = lanes.reduce((sum, lane) => sum + (lane.omitted ?? 0), 0);
  byId("source").textContent = [
    "runtime-host report", report.title, counted(lanes.length, "session"),
    counted(turns.length, "turn") + (omitted ? ` (${number(omitted)} older ones left out)` : ""), `made ${moment(report.madeAt)} ${zone}`,
  ].join("  ·  ");
  document.title = `${byId("headline").textContent} · runtime-host`;
  byId("running-title").textContent = crash || !report.live ? "What was running" : "What is running";
  fillCard("running", cutTurns.length ? "cut" : "running", runningEntries(), `Nothing${readable || scope}.`);
  fillCard("lost", "failed", lostEntries(), `Nothing${scope}.`);
  fillCard("next", "running", nextEntries(), nothingQueued);
  if (report.partial && crash) byId("running").append(el("div", "entry", note("To see what the crash did to other sessions:"), el("code", "command", report.reportCommand)));
}
