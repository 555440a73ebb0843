// Prompting an agent by its session's name, with no way to end up in a shell.

import type { Input } from "./call.js";
import type { Caller } from "./caller.js";
import { checkMatch, ensureSession, findSession } from "./ensure.js";
import { HostError, SessionMismatchError } from "./errors.js";
import type { Session, Turn } from "./generated/types.js";
import { runIn, type RunOptions, type Sink } from "./run.js";

export interface PromptOptions extends RunOptions {
  /** The agent to create a missing session with, and that an existing one must have: a name from `backend.list`, or a command. */
  agent?: string | readonly string[];
  /** The other options of a session that is created, such as `cwd` and `permissions`. An existing one must have that `cwd`. */
  session?: Omit<Input<"session.create">, "name" | "backend">;
}

export async function prompt(client: Caller, name: string, text: string, out: Sink, options: PromptOptions): Promise<Turn> {
  return runIn(client, await agentSession(client, name, options), text, out, options);
}

async function agentSession(client: Caller, name: string, { agent, session, signal }: PromptOptions): Promise<Session> {
  const found = await findSession(client, name, { signal });
  if (found && found.backend.kind !== "acp") {
    throw new SessionMismatchError(found, "backend", `has the backend ${found.backend.kind}, and is no agent's`);
  }
  if (!agent) {
    if (!found) throw notFound(`no session is named ${JSON.stringify(name)}; check the name, or give the option agent to create it`);
    checkMatch(found, { cwd: session?.cwd });
    return found;
  }
  let command = typeof agent === "string" ? [] : [...agent];
  if (typeof agent === "string") {
    const { agents } = await client.call("backend.list", { env: session?.env }, { signal });
    const known = agents.find((one) => one.name.toLowerCase() === agent.toLowerCase());
    if (!known) throw notFound(`no agent is named ${JSON.stringify(agent)}; give one of ${agents.map((one) => one.name).join(", ")}, or a command as a list`);
    // A session that exists may have a PATH of its own.
    if (!known.installed && !found) throw notFound(`the agent ${agent} is not installed; ${known.install ? `run \`${known.install}\`` : "put its program on PATH"}`);
    command = known.command;
  }
  return ensureSession(client, { onFailure: "continue", ...session, name, backend: { kind: "acp", command } }, { signal, strict: true });
}

const notFound = (message: string) => new HostError({ code: "not_found", message });
