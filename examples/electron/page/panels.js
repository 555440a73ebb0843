// The parts of the page that are drawn from a snapshot or from summaries.

import { perform } from "./bridge.js";
import { byId, h, redraw } from "./dom.js";

/** @import { Entry, Session, Snapshot, Summary } from "runtime-host" */
/** @import { Batch } from "../workbench.js" */

/** @param {Session} session */
export const titleOf = (session) => session.name ?? session.sessionId.slice(0, 8);

/**
 * @param {Summary[]} summaries
 * @param {string | undefined} shownId
 * @param {(sessionId: string) => unknown} show
 */
export function drawSessions(summaries, shownId, show) {
  const rows = summaries.map(({ session, asking, queued, pausedBy }) => {
    const asks = asking !== undefined;
    const notes = [asks ? "needs an answer" : session.state, queued && `${queued} queued`, pausedBy && "paused"];
    return { id: session.sessionId, title: titleOf(session), state: asks ? "asks" : session.state, notes };
  });
  rows.sort((a, b) => Number(b.state === "asks") - Number(a.state === "asks"));
  redraw(byId("sessions"), [rows, shownId], () =>
    rows.map(({ id, title, state, notes }) =>
      h(
        "button",
        { id: `session-${id}`, className: state, ariaCurrent: String(id === shownId), onclick: () => show(id) },
        h("b", {}, title),
        h("small", {}, notes.filter(Boolean).join(" · ")),
      ),
    ),
  );
}

/**
 * @param {string} mark
 * @param {string} text
 */
const marked = (mark, text) => text.replace(/[^\n]*\n|[^\n]+/g, (line) => `${mark} ${line.trimEnd()}\n`);

/**
 * @param {Session} session
 * @param {Batch["asks"]} asks
 */
export function drawApprovals({ sessionId }, asks) {
  redraw(byId("approvals"), [sessionId, asks], () =>
    asks.map(({ interaction: { interactionId, message, url, options }, tool, diffs }) => {
      const edits = diffs.map(({ path, oldText = "", newText }) => `${path}\n${marked("-", oldText)}${marked("+", newText)}`);
      const details = url ?? (edits.join("\n") || JSON.stringify(tool.rawInput, null, 2));
      const buttons = options.map(({ optionId, name, kind }) => {
        const onclick = () => perform("answer", { sessionId, interactionId, optionId });
        return h("button", { className: kind === "allow_once" ? "primary" : "", onclick }, name);
      });
      return h(
        "div",
        { className: "approval" },
        h("b", {}, "The agent asks: ", message || tool.title || "may it use a tool?"),
        details ? h("pre", {}, details) : "",
        h("div", {}, ...buttons),
      );
    }),
  );
}

/**
 * @param {Snapshot} snapshot
 * @param {(sessionId: string, text: string) => void} restoreDraft
 */
export function drawQueue({ session: { sessionId }, queue }, restoreDraft) {
  /**
   * @param {Entry} entry
   * @param {number} at
   * @param {-1 | 1} step
   */
  function moveButton(entry, at, step) {
    const onclick = () => {
      const others = queue.followup.map((e) => e.entryId).toSpliced(at, 1);
      return perform("reorder", { sessionId, entryIds: others.toSpliced(at + step, 0, entry.entryId) });
    };
    const [ariaLabel, arrow] = step < 0 ? ["Move up", "↑"] : ["Move down", "↓"];
    return h("button", { id: `move${step}-${entry.entryId}`, ariaLabel, disabled: !queue.followup[at + step], onclick }, arrow);
  }

  /**
   * @param {Entry} entry
   * @param {...Node} controls
   */
  function row({ entryId, content }, ...controls) {
    const onclick = async () => {
      await perform("retract", { sessionId, entryId });
      restoreDraft(sessionId, content.text);
    };
    const retract = h("button", { id: `retract-${entryId}`, title: "Take it back, as a draft", onclick }, "Retract");
    return h("li", {}, h("span", {}, content.displayText ?? content.text), ...controls, retract);
  }

  redraw(byId("queue"), [sessionId, queue.queueRevision], () => {
    const rows = [
      ...queue.steering.map((entry) => row(entry, h("small", {}, "steering"))),
      ...queue.followup.map((entry, at) => row(entry, moveButton(entry, at, -1), moveButton(entry, at, 1))),
    ];
    if (!queue.pausedBy) return rows.length ? [h("h3", {}, "Up next"), h("ol", {}, ...rows)] : [];
    const resume = h("button", { onclick: () => perform("resume", { sessionId }) }, "Resume");
    return [h("h3", {}, queue.pausedBy === "failure" ? "Paused after a failure" : "Paused", resume), h("ol", {}, ...rows)];
  });
}
