// A frame is a 4-byte big-endian length, then one msgpack map.

import { Decoder, encode } from "@msgpack/msgpack";
import { ClientError, HostError, messageOf } from "./errors.js";
import { MAX_FRAME_BYTES, MAX_NESTING } from "./generated/constants.js";
import type { ClientFrame } from "./generated/types.js";

/** Refuses here what the host would answer by hanging up, on other calls too. */
export function encodeFrame(frame: ClientFrame): Buffer {
  const body = pack(frame);
  if (body.length > MAX_FRAME_BYTES) {
    const message = `the request would take ${body.length} bytes, and the limit of a frame is 16 MiB; send less at a time`;
    throw new HostError({ code: "limit_exceeded", message });
  }
  const framed = Buffer.allocUnsafe(4 + body.length);
  framed.writeUInt32BE(body.length);
  framed.set(body, 4);
  return framed;
}

/** Copies an input as the wire would, so that a retry sends what the first try did. */
export function copyOf(input: object): Record<string, unknown> {
  const { buffer, byteOffset, length } = pack(input);
  return decodeBody(Buffer.from(buffer, byteOffset, length)) as Record<string, unknown>;
}

function pack(value: unknown): Uint8Array {
  try {
    return encode(value, { ignoreUndefined: true, maxDepth: MAX_NESTING });
  } catch (error) {
    const message = `the input can't be sent (${messageOf(error)}); give plain data, nested less than ${MAX_NESTING} deep`;
    throw new HostError({ code: "invalid_request", message });
  }
}

/** Cuts a stream's chunks into the bodies of frames, copying each byte at most twice. */
export class FrameSplitter {
  #chunks: Buffer[] = [];
  #held = 0;
  #needed = 4;

  *push(chunk: Buffer): Generator<Buffer> {
    this.#chunks.push(chunk);
    if ((this.#held += chunk.length) < this.#needed) return;
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    while (rest.length >= (this.#needed = frameLength(rest))) {
      yield rest.subarray(4, this.#needed);
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#held = rest.length;
  }
}

function frameLength(data: Buffer): number {
  if (data.length < 4) return 4;
  const length = data.readUInt32BE();
  if (length > 0 && length <= MAX_FRAME_BYTES) return 4 + length;
  const start = JSON.stringify(data.toString("utf8", 0, 40));
  throw new ClientError("incompatible", `the answer ${start} is not a host's; nothing else, such as a shell's start-up file, may print to that stream`);
}

// The library drops a byte order mark from the start of a long string, and
// refuses the key "__proto__". A child may print the one and an agent may send
// the other, so a frame with either takes a slower, exact path.
const BOM = Buffer.from("\ufeff");
const PROTO = Buffer.from("__proto__");
const quick = new Decoder();
const exact = new Decoder({
  rawStrings: true,
  keyDecoder: { canBeCached: () => true, decode: (bytes, at, length) => `.${textOf(bytes.subarray(at, at + length))}` },
});

export function decodeBody(body: Buffer): unknown {
  return body.includes(BOM) || body.includes(PROTO) ? restore(exact.decode(body)) : quick.decode(body);
}

function restore(value: unknown): unknown {
  if (value instanceof Uint8Array) return textOf(value);
  if (Array.isArray(value)) return value.map(restore);
  if (typeof value !== "object" || value === null) return value;
  // fromEntries defines "__proto__" as an ordinary property, as JSON.parse does.
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.slice(1), restore(item)]));
}

function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}
