// What the page may ask of the main process. This keeps nothing that the host
// doesn't have, which is why quitting loses nothing, and it doesn't import Electron.

import { connect, type ConnectOptions, HostError, type TurnInput } from "runtime-host";
import { Feeds } from "./feeds";
import { chatFeed, type ChatFeed, overviewFeed, terminalFeed } from "./follow";
import { archiveSession, createSession, type NewSession, openTerminal } from "./sessions";

/** The operations that the page may call as they are. */
const OPERATIONS = [
  ...["session.update", "session.revive", "session.fork", "blob.put", "blob.get", "host.status"],
  ...["turn.message.submit", "turn.stop", "turn.changes", "turn.undo", "turn.redo", "interaction.answer"],
  ...["queue.entries.reorder", "queue.retract", "queue.resume", "terminal.input", "terminal.resize"],
] as const;

export type PageOperation = (typeof OPERATIONS)[number];
export type Actions = Awaited<ReturnType<typeof openWorkbench>>["actions"];
/** Answers with an error instead of throwing it, since Electron rewords a thrown one. */
export type Perform = (name: string, input: unknown[]) => Promise<{ value?: unknown; error?: { message: string; code?: string } }>;

/** `env` is what new sessions get. */
export async function openWorkbench(options: ConnectOptions, env: NodeJS.ProcessEnv) {
  const feeds = new Feeds();
  const host = await connect({ name: "workbench", ...options, outlastShutdown: true, onConnect: feeds.refresh, onDisconnect: feeds.refresh });

  const actions = {
    call: (operation: PageOperation, input: unknown) => {
      if (!OPERATIONS.includes(operation)) throw new Error(`The page may not call ${operation}; list it in workbench.ts.`);
      return host.callUntyped(operation, input);
    },
    listAgents: async () => (await host.call("backend.list", { env })).agents,
    createSession: (form: NewSession) => createSession(host, form, env),
    archiveSession: (sessionId: string) => archiveSession(host, sessionId),
    openTerminal: (sessionId: string) => openTerminal(host, sessionId, env),

    /** A page begins with this, so it ends the feeds from before a reload. */
    followOverview: async () => {
      feeds.closeAll();
      return feeds.add(await overviewFeed(host, env));
    },
    followChat: async (sessionId: string) => feeds.add(await chatFeed(host, sessionId)),
    followTerminal: async (turn: TurnInput) => feeds.add(await terminalFeed(host, turn)),
    loadEarlier: (chatId: number) => (feeds.get(chatId) as ChatFeed | undefined)?.loadEarlier(),
    next: (id: number) => feeds.get(id)?.next(),
    unfollow: (id: number) => feeds.close(id),
  };

  const perform: Perform = async (name, input) => {
    try {
      if (!Object.hasOwn(actions, name)) throw new Error(`There is no action "${name}".`);
      const action = actions[name as keyof typeof actions] as (...input: unknown[]) => unknown;
      return { value: await action(...input) };
    } catch (error) {
      const code = error instanceof HostError ? error.code : undefined;
      return { error: { message: error instanceof Error ? error.message : String(error), code } };
    }
  };

  return { actions, perform, close: () => host.close() };
}
