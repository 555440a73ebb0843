import type { HostSubscribeResult, Summary } from "./generated/types.js";
import type { Link } from "./link.js";
import type { StreamOptions } from "./options.js";
import { allSummaries, PAGE_SESSIONS } from "./pages.js";
import { Stream } from "./stream.js";

export type SessionChange =
  | { kind: "changed"; sessionId: string; summary: Summary }
  | { kind: "removed"; sessionId: string }
  /** The whole list was replaced, after a reconnect or for a reader that fell behind. */
  | { kind: "reset" };

export interface SessionFeedOptions extends StreamOptions {
  /** Adds what summaries leave out: the metadata, and the agent's lists. The host then reads every session. */
  details?: boolean;
}

/** Keeps a list of the root's sessions current, for as long as it is read. */
export class SessionFeed extends Stream<SessionChange> {
  #sessions = new Map<string, Summary>();
  #details: true | undefined;

  /** @internal */
  static async open(link: Link, { signal, details }: SessionFeedOptions): Promise<SessionFeed> {
    const feed = new SessionFeed(link, signal, link.outlastShutdown);
    if (details) feed.#details = true; // an older host refuses the field
    await feed.#reset();
    return feed;
  }

  /** The list as of the last change read, oldest first. */
  get sessions(): Summary[] {
    const created = ({ session }: Summary) => Date.parse(session.createdAt);
    return [...this.#sessions.values()].sort((a, b) => created(a) - created(b));
  }

  protected override async read(): Promise<SessionChange> {
    for (;;) {
      const frame = await this.nextFrame();
      if (!frame) {
        await this.#reset();
        return { kind: "reset" };
      }
      if (frame.kind !== "subscription.session_summary") continue;
      const { sessionId, summary } = frame;
      if (!summary) {
        this.#sessions.delete(sessionId);
        return { kind: "removed", sessionId };
      }
      this.#sessions.set(sessionId, summary);
      return { kind: "changed", sessionId, summary };
    }
  }

  async #reset(): Promise<void> {
    const sessions = await this.openWhole("host.subscribe", { details: this.#details }, { limit: PAGE_SESSIONS }, (first, link) =>
      allSummaries(link, first as HostSubscribeResult, this.#details, this.ended),
    );
    this.#sessions = new Map(sessions.map((summary) => [summary.session.sessionId, summary]));
  }
}
