// Timers as bytes, where the garbage collector does not have to visit them.
import type * as Store from "../../Store.ts"
import { HEAD_BYTES, KEY_SIZE_AT, NO_PAYLOAD, PAYLOAD_SIZE_AT, TimerBytes } from "../../unstable/TimerBytes.ts"
import { copyBytes, Memory } from "./rows.ts"

/** The timers of one commit, packed one after the other. */
export class TimerList implements Store.Timers {
  length = 0
  #memory: Memory
  #end = 0

  /** It starts a little above the expected size, since each growth leaves a large buffer as garbage. */
  constructor(expectedBytes = 0) {
    this.#memory = new Memory(expectedBytes + (expectedBytes >> 2))
  }

  get packed(): Uint8Array {
    return this.#memory.bytes.subarray(0, this.#end)
  }

  /** Copies the head and the key that `source` has at this offset. */
  add(source: Memory, at: number, payload?: string): void {
    const size = HEAD_BYTES + source.view.getInt32(at + KEY_SIZE_AT, true)
    const payloadSize = payload === undefined ? 0 : Buffer.byteLength(payload)
    const start = this.#end
    this.#end += size + payloadSize
    if (this.#end > this.#memory.bytes.length) this.#memory = this.#memory.grown(start, 2 * this.#end)
    copyBytes(source, at, at + size, this.#memory, start)
    this.#memory.view.setInt32(start + PAYLOAD_SIZE_AT, payload === undefined ? NO_PAYLOAD : payloadSize, true)
    if (payload !== undefined) this.#memory.bytes.write(payload, start + size)
    this.length++
  }

  *[Symbol.iterator](): Iterator<Store.Timer> {
    const timers = new TimerBytes(this.#memory.bytes)
    for (let at = 0; at < this.#end; at = timers.end(at)) yield timers.read(at)
  }
}
