// Finds where YSON values end, without building them.
import { YsonError } from "@weir/yson"
import { Buffer } from "node:buffer"
import type { Decoder } from "./driver.ts"
import * as M from "./markers.ts"

/** Twice the cluster's limit on a row's weight, which leaves room for names and escapes. */
const MAX_ROW_BYTES = 256 * 2 ** 20

/** The index of the `;` or closing bracket that ends the value at `at`; -1 if the bytes end first. */
export const endOfValue = (bytes: Uint8Array, at: number): number => {
  const end = bytes.length
  for (let depth = 0; at < end;) {
    switch (bytes[at++]) {
      case M.STRING: {
        let doubled = 0
        for (let scale = 1; at < end; scale *= 0x80) {
          const byte = bytes[at++]
          doubled += (byte & 0x7f) * scale
          if (byte < 0x80) break
        }
        at += Math.floor(doubled / 2)
        break
      }
      case M.INT64:
      case M.UINT64:
        while (at < end && bytes[at++] >= 0x80);
        break
      case M.DOUBLE:
        at += 8
        break
      case M.QUOTE:
        while (at < end && bytes[at] !== M.QUOTE) at += bytes[at] === M.BACKSLASH ? 2 : 1
        at++
        break
      case M.OPEN_MAP:
      case M.OPEN_LIST:
      case M.OPEN_ATTRIBUTES:
        depth++
        break
      case M.CLOSE_MAP:
      case M.CLOSE_LIST:
      case M.CLOSE_ATTRIBUTES:
        if (depth-- === 0) return at - 1
        break
      case M.SEPARATOR:
        if (depth === 0) return at - 1
    }
  }
  return -1
}

/** Below this size an unfinished row is searched again with each chunk; above, only once it has doubled. */
const SMALL_ROW_BYTES = 64 * 1024

/** Calls `read` on each whole item of a list fragment, however the fragment is cut. */
export const itemDecoder = <A>(read: (bytes: Buffer, start: number, end: number) => A): Decoder<A> => {
  let held: Array<Uint8Array> = []
  let heldBytes = 0
  let searched = 0
  return {
    decode(chunk, rows) {
      if (chunk !== undefined) {
        held.push(chunk)
        heldBytes += chunk.length
        if (searched > SMALL_ROW_BYTES && heldBytes < 2 * searched) return
      }
      const bytes = Buffer.concat(held)
      let start = 0
      for (let end = endOfValue(bytes, 0); end >= 0; end = endOfValue(bytes, start)) {
        if (bytes[end] !== M.SEPARATOR) throw new YsonError({ reason: "A bracket closes nothing" })
        rows.push(read(bytes, start, end))
        start = end + 1
      }
      held = [bytes.subarray(start)]
      searched = heldBytes = bytes.length - start
      if (searched > MAX_ROW_BYTES) throw new YsonError({ reason: `A row is over ${MAX_ROW_BYTES} bytes` })
      // The last item needs no separator.
      if (chunk === undefined && bytes.toString("latin1", start).trim() !== "")
        rows.push(read(bytes, start, bytes.length))
    },
  }
}
