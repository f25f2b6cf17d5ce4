import type { Script } from "./Script.ts"

const MIN_BYTES = 1024 ** 2

/** The same script, with each of its runs of bytes replaced. */
const mapBytes = (script: Script, replace: (bytes: Uint8Array) => Uint8Array): Script =>
  script.map((step) => {
    if (step.kind === "statement") {
      return { ...step, parameters: step.parameters.map((each) => (each instanceof Uint8Array ? replace(each) : each)) }
    }
    if (step.kind === "rows") return { ...step, changes: { ...step.changes, bytes: replace(step.changes.bytes) } }
    const { firedBefore, fired, set } = step.changes
    return { ...step, changes: { firedBefore, fired: replace(fired), set: replace(set) } }
  })

/**
 * Memory that the writing thread shares, for one script at a time. `postMessage` would copy a commit's bytes twice, into
 * new memory each time, which raises the peak memory of a busy run.
 */
export class SharedBytes {
  #memory: Uint8Array = new Uint8Array(0)

  /** Gives a copy of the script whose bytes are in this memory, until the next call. */
  hold(script: Script): Script {
    let size = 0
    mapBytes(script, (bytes) => {
      size += bytes.length
      return bytes
    })
    // V8 is slow to free shared memory, so it is replaced seldom. The part that is never written takes no room.
    if (size > this.#memory.length) this.#memory = new Uint8Array(new SharedArrayBuffer(Math.max(4 * size, MIN_BYTES)))
    let end = 0
    return mapBytes(script, (bytes) => {
      this.#memory.set(bytes, end)
      return this.#memory.subarray(end, (end += bytes.length))
    })
  }
}
