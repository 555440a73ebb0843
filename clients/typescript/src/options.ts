import type { AcceptedFrame } from "./generated/types.js";

/**
 * For how long a host that the client starts is kept from starting turns, so that the client can first take work away.
 * - `briefly`: while a call that takes work away is unanswered, and then until the client
 *   brings work or waits for some, has been quiet for a moment, or is closed.
 * - `until-release`: the same, with a `Client.hold` from the start.
 * - `never`: only between `Client.hold` and `Client.release`.
 *
 * No host waits for longer than about 10 seconds.
 */
export type HoldPolicy = "briefly" | "until-release" | "never";

/** Says which host to use. With no options it is the one of the user's default root. */
export interface ConnectOptions {
  /** The host's directory. The default is `RUNTIME_HOST_ROOT`, else `runtime-host` in the user's state directory. */
  root?: string;
  /** The program to start, and to update an older host to. The default is this package's, else the one on `PATH`. */
  binary?: string;
  /** The version of `binary`. Giving it saves running the program to ask. */
  version?: string;
  /** False uses only a host that lives already, and leaves it as it is. */
  spawn?: boolean;
  /** False leaves a host that is older than `binary` running. */
  update?: boolean;
  /** For how long a host that the client starts, now or after a crash, starts no turn. The default is `briefly`. */
  hold?: HoldPolicy;
  /**
   * Reaches the host through a program's stdin and stdout, such as
   * `["ssh", "box", "runtime-host", "stdio"]`. The options above then have no effect.
   */
  command?: readonly [program: string, ...args: string[]];
  /**
   * Has the feeds of `subscribe`, `subscribeConversation` and `subscribeSessions` wait through a shutdown.
   * They start no host, and go on where they were once anyone has. Over a `command`, that must be this client.
   */
  outlastShutdown?: boolean;
  /** Identifies this client in the host's log. */
  name?: string;
  /** Bounds each effort to reach a host. The default is a minute. */
  connectTimeoutMs?: number;
  /** Bounds `connect` itself, not the client's life. */
  signal?: AbortSignal;
  /** Is told of each connection, the first included. A new `hostEpoch` means a new host. */
  onConnect?: (host: AcceptedFrame) => void;
  /** Is told why a connection ended, unless `close` ended it. */
  onDisconnect?: (reason: Error) => void;
}

export interface CallOptions {
  /** Ends the wait with the signal's reason. What was sent may still be carried out. */
  signal?: AbortSignal;
}

export interface StreamOptions {
  /** Ends the stream: a read then throws the signal's reason. */
  signal?: AbortSignal;
}
