// When a client lets go of a host that it has started.

import { effects } from "./generated/effects.js";
import { HoldPipe } from "./hold-pipe.js";
import type { HoldPolicy } from "./options.js";

/** The bounds of a brief hold: the pause between two calls, and all the time spent on looking. */
const QUIET_MS = 250;
const LOOKING_MS = 2000;

export class Hold {
  #pipe: HoldPipe | undefined;
  #connecting = false;
  #explicit: number;
  /** The calls that are unanswered. */
  readonly #calls = { looks: 0, withdraws: 0, needsWork: 0 };
  /** When looking stops counting. */
  #until = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly policy: HoldPolicy = "briefly") {
    this.#explicit = policy === "until-release" ? 1 : 0;
  }

  hold(): void {
    this.#explicit++;
    this.#review();
  }

  release(): void {
    this.#explicit = Math.max(this.#explicit - 1, 0);
    this.#until = 0;
    this.#review();
  }

  /** Counts a call, across all its tries. */
  async during<T>(operation: string, input: Record<string, unknown>, call: () => Promise<T>): Promise<T> {
    const effect = effects.get(operation) ?? (input.waitMs ? "needsWork" : "looks");
    this.#calls[effect]++;
    this.#review();
    try {
      return await call();
    } finally {
      this.#calls[effect]--;
      if (effect === "withdraws" && this.#until) this.#until = performance.now() + LOOKING_MS;
      this.#review();
    }
  }

  /** Holds a host that another client is starting, if there is one. Nothing is let go until `connected`. */
  join(root: string): void {
    this.#connecting = true;
    if (this.#wanted) this.#keep(HoldPipe.join(root));
    this.#review();
  }

  /** Returns the pipe for a host that is about to be started, or nothing if this client wouldn't hold it. */
  open(root: string): HoldPipe | undefined {
    return this.#wanted ? this.#keep(HoldPipe.open(root)) : undefined;
  }

  connected(succeeded: boolean): void {
    this.#connecting = false;
    this.#until = performance.now() + LOOKING_MS;
    if (succeeded) this.#review();
    else this.letGo();
  }

  letGo(): void {
    clearTimeout(this.#timer);
    this.#pipe?.close();
    this.#pipe = undefined;
  }

  get #wanted(): boolean {
    return this.policy !== "never" || this.#explicit > 0;
  }

  #keep(pipe: HoldPipe | undefined): HoldPipe | undefined {
    if (pipe) this.#pipe = pipe.replacing(this.#pipe);
    return pipe;
  }

  /** Lets go, or sets the time for that. */
  #review(): void {
    clearTimeout(this.#timer);
    const { looks, withdraws, needsWork } = this.#calls;
    if (!this.#pipe || this.#connecting || this.#explicit > 0 || withdraws > 0) return;
    const left = this.#until - performance.now();
    if (this.policy === "never" || needsWork > 0 || left <= 0) this.letGo();
    else this.#timer = setTimeout(() => this.letGo(), looks > 0 ? left : Math.min(left, QUIET_MS)).unref();
  }
}
