// The main process's side of the app. It keeps nothing that the host doesn't
// have, which is why quitting loses nothing, and it doesn't import Electron.

import { connect, diffs, HostError, openInteractions, toolOf } from "runtime-host";

/** @import { Client, ConnectOptions, ConversationChange, ConversationFeed, ConversationTurn, SessionFeed, Summary } from "runtime-host" */

/**
 * @typedef {{ connected: boolean, sessions: Summary[], error?: string }} Overview
 * @typedef {Workbench["actions"]} Actions
 * @typedef {ReturnType<typeof batchOf>} Batch
 * @typedef {object} Bridge What the preload script gives the page.
 * @property {(name: string, input: unknown) => Promise<{ value?: unknown, error?: string }>} perform
 * @property {(listener: (overview: Overview) => void) => void} onOverview
 */

const CHANGES_PER_BATCH = 100;

export class Workbench {
  /** @type {Promise<ConversationFeed> | undefined} */
  #shown;
  /** @type {NodeJS.Timeout | undefined} */
  #nextOverview;
  /** @type {string | undefined} */
  #error;
  #host;
  #feed;
  #send;

  /**
   * @param {ConnectOptions} options
   * @param {(overview: Overview) => void} send
   */
  static async open(options, send) {
    /** @type {Workbench | undefined} */
    let workbench;
    const changed = () => workbench && workbench.#changed();
    const host = await connect({ name: "workbench", ...options, onConnect: changed, onDisconnect: changed });
    workbench = new Workbench(host, await host.subscribeSessions(), send);
    return workbench;
  }

  /**
   * @param {Client} host
   * @param {SessionFeed} feed
   * @param {(overview: Overview) => void} send
   */
  constructor(host, feed, send) {
    this.#host = host;
    this.#feed = feed;
    this.#send = send;
    void this.#followFeed();
  }

  /** What the page may ask for. It gets no general access to the host. */
  actions = {
    overview: async () => this.#overview(),

    /** A host that crashes comes back by itself. One that was shut down waits for this. */
    reconnect: async () => {
      this.#feed.close();
      this.#feed = await this.#host.subscribeSessions();
      this.#error = undefined;
      void this.#followFeed();
      return this.#overview();
    },

    /** @param {{ name: string, cwd: string, agent: string }} form */
    create: ({ name, cwd, agent }) =>
      this.#host.call("session.create", {
        name: name || undefined,
        cwd: cwd || undefined,
        backend: agent ? { kind: "acp", command: ["/bin/sh", "-c", `exec ${agent}`] } : { kind: "shell", steerable: true },
      }),

    /** @param {{ sessionId: string }} session */
    show: async ({ sessionId }) => {
      this.#shown?.then((earlier) => earlier.close()).catch(() => {});
      const chat = await (this.#shown = this.#host.subscribeConversation(sessionId));
      return batchOf(chat, chat.turns.flatMap(changesThatDraw));
    },

    /** The page asks when it has drawn the last batch, so a flood of output never gets ahead of it. */
    nextChanges: async () => {
      const chat = await this.#shown;
      if (!chat) return undefined;
      const changes = [];
      do {
        const { done, value } = await chat.next();
        if (done) return undefined;
        changes.push(...value.changes.flatMap(forPage));
      } while (chat.buffered > 0 && changes.length < CHANGES_PER_BATCH);
      return batchOf(chat, changes);
    },

    /** @param {{ sessionId: string, text: string, steer: boolean }} message */
    submit: ({ sessionId, text, steer }) =>
      this.#host.call("turn.message.submit", { sessionId, content: { text }, placement: steer ? "current_turn" : "next_turn" }),

    /** @param {{ sessionId: string, entryIds: string[] }} order */
    reorder: ({ sessionId, entryIds }) => this.#host.call("queue.entries.reorder", { sessionId, entryIds }),

    /** @param {{ sessionId: string, entryId: string }} entry */
    retract: ({ sessionId, entryId }) => this.#host.call("queue.retract", { sessionId, entryIds: [entryId] }),

    /** @param {{ sessionId: string }} session */
    resume: ({ sessionId }) => this.#host.call("queue.resume", { sessionId }),

    /** @param {{ sessionId: string, turnId: string }} turn */
    stop: ({ sessionId, turnId }) => this.#host.call("turn.stop", { sessionId, turnId }),

    /** @param {{ sessionId: string, interactionId: string, optionId: string }} answer */
    answer: ({ sessionId, interactionId, optionId }) =>
      this.#host.call("interaction.answer", { sessionId, interactionId, optionId }),
  };

  /**
   * Answers with a value or a message, since Electron rewords a thrown error.
   * @type {Bridge["perform"]}
   */
  async perform(name, input) {
    if (!Object.hasOwn(this.actions, name)) return { error: `There is no action "${name}".` };
    try {
      return { value: await this.actions[/** @type {keyof Actions} */ (name)](/** @type {never} */ (input)) };
    } catch (error) {
      return { error: error instanceof Error ? error.message : String(error) };
    }
  }

  close() {
    this.#host.close();
    clearTimeout(this.#nextOverview);
  }

  async #followFeed() {
    try {
      for await (const _change of this.#feed) this.#changed();
    } catch (error) {
      this.#error = error instanceof HostError && error.code === "host_draining" ? "The host was shut down." : String(error);
      this.#changed();
    }
  }

  /** A burst of changes makes one update. */
  #changed() {
    this.#nextOverview ??= setTimeout(() => {
      this.#nextOverview = undefined;
      this.#send(this.#overview());
    }, 30);
  }

  /** @returns {Overview} */
  #overview() {
    return { connected: this.#host.connected, sessions: this.#feed.sessions, error: this.#error };
  }
}

/**
 * @param {ConversationFeed} chat
 * @param {ConversationChange[]} changes
 */
function batchOf({ snapshot }, changes) {
  const asks = openInteractions(snapshot).map((interaction) => {
    const tool = toolOf(interaction);
    return { interaction, tool, diffs: diffs(tool) };
  });
  return { changes, snapshot, asks };
}

/**
 * A turn that was loaded, as if it had just happened.
 * @param {ConversationTurn} loaded
 * @returns {ConversationChange[]}
 */
function changesThatDraw({ turn, items }) {
  /** @param {boolean} late */
  const added = (late) => items.filter((item) => Boolean(item.late) === late).map((item) => /** @type {const} */ ({ kind: "item_added", turn, item, text: "" }));
  return [...added(false), { kind: "turn_changed", turn }, ...added(true)];
}

/**
 * Text that grows crosses to the page once, and a call's output not at all.
 * @param {ConversationChange} change
 * @returns {ConversationChange[]}
 */
function forPage(change) {
  if (change.kind !== "item_grew") return [{ ...change }];
  return "text" in change.item ? [{ ...change, item: { ...change.item, text: change.text } }] : [];
}
