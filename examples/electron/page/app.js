import { onOverview, perform } from "./bridge.js";
import { byId } from "./dom.js";
import { drawApprovals, drawQueue, drawSessions, titleOf } from "./panels.js";
import { Transcript } from "./transcript.js";

/** @import { Snapshot } from "runtime-host" */
/** @import { Batch, Overview } from "../workbench.js" */

const draft = /** @type {HTMLTextAreaElement} */ (byId("draft"));
const composer = /** @type {HTMLFormElement} */ (byId("composer"));
const creator = /** @type {HTMLDialogElement} */ (byId("creator"));

/** @type {Overview} */
let overview = { connected: false, sessions: [] };
/** @type {{ sessionId: string, snapshot?: Snapshot } | undefined} */
let shown;

/** @param {Overview} next */
function drawOverview(next) {
  overview = next;
  byId("link").textContent = next.error ?? (next.connected ? "Connected" : "Waiting for the host…");
  byId("link").className = next.connected ? "up" : "down";
  byId("reconnect").hidden = next.error === undefined;
  drawSessions(next.sessions, shown?.sessionId, show);
}

/** @param {string} sessionId */
async function show(sessionId) {
  /** @type {NonNullable<typeof shown>} */
  const view = (shown = { sessionId });
  localStorage.setItem("shown", sessionId);
  draft.value = localStorage.getItem(`draft:${sessionId}`) ?? "";
  byId("session").hidden = byId("welcome").hidden = true;
  drawOverview(overview);

  const transcript = new Transcript(byId("transcript"));
  /** @type {Batch | undefined} */
  let batch = await perform("show", { sessionId });
  while (batch && shown === view) {
    view.snapshot = batch.snapshot;
    transcript.add(batch.changes, drawSession.bind(null, batch));
    batch = await perform("nextChanges");
  }
}

/** @param {Batch} batch */
function drawSession({ snapshot, asks }) {
  const running = snapshot.session.state === "running";
  byId("session").hidden = false;
  byId("title").textContent = titleOf(snapshot.session);
  byId("cwd").textContent = snapshot.session.cwd;
  byId("stop").hidden = byId("steer").hidden = !running;
  byId("send").textContent = running || snapshot.queue.pausedBy ? "Queue" : "Send";
  drawApprovals(snapshot.session, asks);
  drawQueue(snapshot, restoreDraft);
}

/**
 * The host never sees a draft, so the page keeps it.
 * @param {string} sessionId
 * @param {string} text
 */
function setDraft(sessionId, text) {
  if (shown?.sessionId === sessionId && draft.value !== text) draft.value = text;
  if (text) localStorage.setItem(`draft:${sessionId}`, text);
  else localStorage.removeItem(`draft:${sessionId}`);
}

/**
 * @param {string} sessionId
 * @param {string} text
 */
function restoreDraft(sessionId, text) {
  setDraft(sessionId, [text, localStorage.getItem(`draft:${sessionId}`)].filter(Boolean).join("\n"));
}

draft.oninput = () => shown && setDraft(shown.sessionId, draft.value);
draft.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});

// A draft is cleared only once the host has it on disk.
composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!shown || draft.readOnly) return;
  const { sessionId } = shown;
  draft.readOnly = true;
  try {
    await perform("submit", { sessionId, text: draft.value, steer: event.submitter === byId("steer") });
    setDraft(sessionId, "");
  } finally {
    draft.readOnly = false;
  }
});

byId("stop").onclick = () => shown?.snapshot?.turn && perform("stop", shown.snapshot.turn);
byId("new").onclick = () => creator.showModal();
byId("cancel").onclick = () => creator.close();
byId("create").onsubmit = async (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const field = (/** @type {string} */ name) => String(new FormData(form).get(name)).trim();
  const { sessionId } = await perform("create", { name: field("name"), cwd: field("cwd"), agent: field("agent") });
  form.reset();
  creator.close();
  await show(sessionId);
};

// Any action that fails ends here. Its message stays until the next click or key.
window.onunhandledrejection = (event) => {
  event.preventDefault();
  Object.assign(byId(creator.open ? "create-error" : "error"), { textContent: event.reason.message, hidden: false });
};
window.onclick = window.onkeydown = () => void (byId("error").hidden = byId("create-error").hidden = true);

/** @param {Overview} first */
function start(first) {
  drawOverview(first);
  const last = first.sessions.find((s) => s.session.sessionId === localStorage.getItem("shown")) ?? first.sessions[0];
  if (last) void show(last.session.sessionId);
}

byId("reconnect").onclick = async () => start(await perform("reconnect"));
onOverview(drawOverview);
start(await perform("overview"));
