// The three things that the page follows: the sessions, a conversation and a terminal.

import { type Client, HostError, type Snapshot, type Summary, type TerminalUpdate, type TurnInput } from "runtime-host";
import { pack, type PackedTurn } from "../page/common/delta";
import { type Feed, Latest } from "./feeds";
import { homeOf, withoutTerminals } from "./sessions";

export interface Overview {
  link: "connected" | "waiting" | "shut down";
  sessions: Summary[];
  home: string;
}

export async function overviewFeed(host: Client, env: NodeJS.ProcessEnv): Promise<Feed<Overview>> {
  const feed = await host.subscribeSessions();
  return new Latest<Overview>(feed, () => ({
    link: host.connected ? "connected" : host.wasShutDown ? "shut down" : "waiting",
    sessions: withoutTerminals(feed.sessions),
    home: homeOf(env),
  }));
}

export interface Chat {
  snapshot: Snapshot;
  turns: PackedTurn[];
  more: boolean;
}

export type ChatFeed = Feed<Chat> & { loadEarlier(): Promise<void> };

export async function chatFeed(host: Client, sessionId: string): Promise<ChatFeed> {
  const chat = await host.subscribeConversation(sessionId);
  const sent = new WeakSet<object>();
  const feed = new Latest(chat, () => ({ snapshot: chat.snapshot, turns: pack(chat.turns, sent), more: chat.more }));
  return Object.assign(feed, { loadEarlier: () => chat.loadEarlier().then(() => feed.refresh()) });
}

export async function terminalFeed(host: Client, { sessionId, turnId }: TurnInput): Promise<Feed<TerminalUpdate>> {
  const feed = await host.attachTerminal(sessionId, turnId);
  const next = async () => {
    const { value } = await feed.next().catch((error: unknown) => {
      if (error instanceof HostError && error.code === "host_draining") return { value: undefined }; // a shutdown ends the shell too
      throw error;
    });
    // A Buffer may be a view of a larger one, all of which would cross to the page.
    return value && { ...value, bytes: new Uint8Array(value.bytes) };
  };
  return { next, close: () => feed.close() };
}
