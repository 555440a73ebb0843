// The two ways to a host: its socket, and a command's stdin and stdout.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync, statSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import type { Readable, Writable } from "node:stream";
import { ClientError } from "./errors.js";

export interface Transport {
  input: Readable;
  output: Writable;
  /** Comes after the last of the input, and says why there is no more. */
  ended: Promise<ClientError>;
  close(): void;
}

const MAX_SOCKET_PATH = 103;

/** Connects to a socket of this user's. The result is undefined if nothing listens there. */
export async function openSocket(endpoint: string): Promise<Transport | undefined> {
  // Node would cut a longer path short, and reach whatever is there.
  if (Buffer.byteLength(endpoint) > MAX_SOCKET_PATH) return undefined;
  let socket: net.Socket;
  try {
    checkOwner(endpoint);
    await once((socket = net.connect(endpoint)), "connect");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (error instanceof ClientError) throw error;
    if (code === "EACCES") throw new ClientError("foreign_socket", `can't reach the host: ${message}; only the root's own user can`);
    return undefined;
  }
  let why = "it hung up";
  socket.on("error", (error) => (why = error.message));
  const ended = new Promise<ClientError>((resolve) => socket.once("close", () => resolve(lost(why))));
  return { input: socket, output: socket, ended, close: () => socket.destroy() };
}

/**
 * Node can't ask the kernel who listens. But whoever binds a socket owns its
 * file, and in a directory that only this user can change, nobody can swap it.
 */
function checkOwner(endpoint: string): void {
  const [file, dir, uid] = [lstatSync(endpoint), statSync(path.dirname(endpoint)), process.geteuid?.()];
  if (file.uid !== uid || dir.uid !== uid) {
    throw new ClientError("foreign_socket", `${endpoint} belongs to another user; run as that user, or use a root of your own`);
  }
  if (file.isSymbolicLink() || dir.mode & 0o002) {
    throw new ClientError("foreign_socket", `${endpoint} is a link, or others can replace it; remove it, and give its directory the mode 700`);
  }
}

/** Starts a command. It stays in this process group, where ssh can ask for a password. */
export function openCommand([program, ...args]: readonly [string, ...string[]]): Transport {
  const child = spawn(program, args);
  let [words, why] = ["", ""];
  child.stderr.setEncoding("utf8").on("data", (text: string) => (words = (words + text).slice(-4096)));
  child.stdin.on("error", () => undefined); // its exit says better why
  child.on("error", (error) => (why = `can't run ${program}: ${error.message}`));
  // A shared ssh connection keeps stderr open after the command has gone.
  child.once("exit", () => setTimeout(() => child.stderr.destroy(), 250).unref());
  child.stdout.once("end", () => setTimeout(() => child.kill(), 2000).unref());
  const ended = new Promise<ClientError>((resolve) =>
    child.once("close", (code, signal) => {
      if (code === 0) resolve(lost("it hung up"));
      else resolve(new CommandFailure(why || `${program} failed (${signal ?? `exit status ${code ?? "unknown"}`})${words && ": "}${words.trim()}`));
    }),
  );
  const close = () => {
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    if (child.pid !== undefined) child.kill();
    child.unref();
  };
  return { input: child.stdout, output: child.stdin, ended, close };
}

/** A command's failure, in its own words. */
export class CommandFailure extends ClientError {
  constructor(why: string) {
    super("disconnected", `no connection to the host: ${why}`);
  }
}

export function lost(why: string): ClientError {
  return new ClientError("disconnected", `no connection to the host: ${why}`);
}
