/** Settles as `promise` does, or with the signal's reason. The work behind the promise goes on. */
export async function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  let stopListening = () => {};
  const aborted = new Promise<never>((_, reject) => {
    stopListening = onAbort(signal, () => reject(signal.reason as Error));
  });
  try {
    return await Promise.race([aborted, promise]);
  } finally {
    stopListening();
  }
}

/** Calls `listener` when the signal aborts, or now if it has. Returns what undoes that. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

/** Paces retries: from a millisecond, doubling up to `longestMs`. */
export class Backoff {
  count = 0;

  constructor(private readonly longestMs = 1000) {}

  /** Pauses, but no longer than until `sooner` aborts. An abort of `signal` is thrown. */
  async wait(signal?: AbortSignal, sooner?: AbortSignal): Promise<void> {
    const ms = Math.min(2 ** this.count++, this.longestMs);
    let wake = () => {};
    const woken = new Promise<void>((resolve) => (wake = resolve));
    const timer = setTimeout(wake, (ms * (1 + Math.random())) / 2);
    const stopListening = onAbort(sooner, wake);
    try {
      await abortable(woken, signal);
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}

/** Lets so many callers in at a time, in the order that they came. */
export class Slots {
  readonly #waiting = new Set<() => void>();

  constructor(private free: number) {}

  async use<T>(work: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    let admit = () => {};
    const admitted = new Promise<void>((resolve) => (admit = resolve));
    this.#waiting.add(admit);
    this.#admitNext();
    try {
      await abortable(admitted, signal);
      return await work();
    } finally {
      if (!this.#waiting.delete(admit)) this.free++;
      this.#admitNext();
    }
  }

  #admitNext(): void {
    const [first] = this.#waiting;
    if (!first || this.free === 0) return;
    this.free--;
    this.#waiting.delete(first);
    first();
  }
}
