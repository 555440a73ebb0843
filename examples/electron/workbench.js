// The main process's side of the app. It keeps nothing that the host doesn't
// have, which is why quitting loses nothing, and it doesn't import Electron.

import { connect, HostError, outputText } from "runtime-host";

/** @import { Client, ConnectOptions, SessionEvent, SessionFeed, Snapshot, Subscription, Summary } from "runtime-host" */

/**
 * @typedef {{ connected: boolean, sessions: Summary[], error?: string }} Overview
 * @typedef {Workbench["actions"]} Actions
 * @typedef {object} Bridge What the preload script gives the page.
 * @property {(name: string, input: unknown) => Promise<{ value?: unknown, error?: string }>} perform
 * @property {(listener: (overview: Overview) => void) => void} onOverview
 */

const TURNS_SHOWN = 20;
const EVENTS_PER_BATCH = 100;

export class Workbench {
  /** @type {Promise<Subscription> | undefined} */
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
      this.#shown = this.#host.subscribe(sessionId, { transcript: { kind: "tail", turns: TURNS_SHOWN } });
      return (await this.#shown).snapshot;
    },

    /**
     * The page asks when it has drawn the last batch, so a flood of output waits
     * in the ledger and not in memory.
     * @returns {Promise<{ events: SessionEvent[], snapshot: Snapshot } | undefined>}
     */
    nextEvents: async () => {
      const subscription = await this.#shown;
      if (!subscription) return undefined;
      const events = [];
      do {
        const { done, value: event } = await subscription.next();
        if (done) return undefined;
        events.push(event.type === "output" ? { ...event, text: outputText(event), base64: undefined } : event);
      } while (subscription.buffered > 0 && events.length < EVENTS_PER_BATCH);
      return { events, snapshot: subscription.snapshot };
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

    /** @param {{ sessionId: string, turnId: string, runId: string }} turn */
    stop: ({ sessionId, turnId, runId }) => this.#host.call("turn.stop", { sessionId, turnId, runId }),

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
