// Timers as bytes, where the garbage collector does not have to visit them.
// A timer is a head, and then its key and its payload in UTF-8. Numbers are little-endian: the trigger and the event
// time are doubles, and the two sizes are 32-bit integers.
import type * as Store from "../../Store.ts"
import { copyBytes, Memory } from "./rows.ts"

export const EVENT_TIME_AT = 8
export const KEY_SIZE_AT = 16
const PAYLOAD_SIZE_AT = 20
export const HEAD_BYTES = 24
const NO_PAYLOAD = -1

/** The timers of one commit, packed one after the other. */
export class TimerList implements Store.Timers {
  length = 0
  #memory = new Memory(0)
  #end = 0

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
    const { bytes, view } = this.#memory
    for (let at = 0; at < this.#end;) {
      const keyEnd = at + HEAD_BYTES + view.getInt32(at + KEY_SIZE_AT, true)
      const payloadSize = view.getInt32(at + PAYLOAD_SIZE_AT, true)
      const timer = {
        trigger: view.getFloat64(at, true),
        key: bytes.toString("utf8", at + HEAD_BYTES, keyEnd),
        eventTime: view.getFloat64(at + EVENT_TIME_AT, true),
      }
      at = keyEnd + Math.max(0, payloadSize)
      yield payloadSize === NO_PAYLOAD ? timer : { ...timer, payload: bytes.toString("utf8", keyEnd, at) }
    }
  }
}
