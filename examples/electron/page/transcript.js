import { h } from "./dom.js";

/** @import { Content, SessionEvent, Turn } from "runtime-host" */

// The ledger has everything; the page keeps only the end.
const MAX_CHARACTERS = 300_000;
const MAX_BLOCKS = 1000;
const CHARACTERS_PER_BLOCK = 20_000;

/** Draws a session's events in the order that they happened. */
export class Transcript {
  /** @type {Map<string, HTMLElement>} */
  #toolCalls = new Map();
  #element;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
    element.replaceChildren();
    element.classList.remove("cut");
  }

  /**
   * Stays at the end unless the reader has scrolled up.
   * @param {SessionEvent[]} events
   * @param {() => void} drawOthers Draws what may change the transcript's height.
   */
  add(events, drawOthers) {
    const element = this.#element;
    const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 40;
    for (const event of events) this.#draw(event);
    this.#trim();
    drawOthers();
    if (atEnd) element.scrollTop = element.scrollHeight;
  }

  /** @param {SessionEvent} event */
  #draw(event) {
    switch (event.type) {
      case "turn_admitted":
        this.#toolCalls.clear();
        for (const { content } of event.sourceMessages) this.#block("user", textOf(content));
        break;
      case "steering_message":
        this.#block("user steering", textOf(event.content));
        break;
      case "output": {
        const className = `output ${event.stream}`;
        const last = this.#element.lastElementChild;
        const text = last?.className === className ? last.textContent : undefined;
        // A long run of output is split at a line's end, so that its start can be dropped.
        const full = text === undefined || text.length > CHARACTERS_PER_BLOCK * (text.endsWith("\n") ? 1 : 4);
        (full || !last ? this.#block(className) : last).append(event.text ?? "");
        break;
      }
      case "output_dropped":
        this.#block("note", `${event.bytes} bytes of output were not kept`);
        break;
      case "tool_call": {
        const line = this.#toolCalls.get(event.toolCallId) ?? this.#block("tool", h("span", {}, "A tool"), h("small", {}));
        this.#toolCalls.set(event.toolCallId, line);
        if (event.title) line.children[0].textContent = event.title;
        if (event.status) line.children[1].textContent = event.status.replace("_", " ");
        break;
      }
      case "agent_update": {
        const { sessionUpdate, title, description } = Object(event.update);
        if (sessionUpdate === "notice") this.#block("note", description ? `${title}: ${description}` : String(title));
        break;
      }
      case "turn_ended":
        this.#block(`note ${event.status}`, outcomeOf(event));
        break;
    }
  }

  /**
   * @param {string} className
   * @param {...(Node | string)} children
   */
  #block(className, ...children) {
    return this.#element.appendChild(h("div", { className }, ...children));
  }

  #trim() {
    let characters = 0;
    for (const [age, block] of [...this.#element.children].reverse().entries()) {
      if (age >= MAX_BLOCKS || characters > MAX_CHARACTERS) {
        block.remove();
        this.#element.classList.add("cut");
      }
      characters += block.textContent.length;
    }
  }
}

/** @param {Content} content */
const textOf = (content) => content.displayText ?? content.text;

/** @param {Turn} turn */
function outcomeOf({ status, message, exitCode, signal, failureClass }) {
  if (status !== "failed") return status;
  return `failed: ${message ?? signal ?? (exitCode === undefined ? failureClass : `exit code ${exitCode}`)}`;
}
