import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { Fault } from "../src/internal/client/Fault.ts"
import type { Library } from "../src/internal/client/library.ts"
import { BatchWriter } from "../src/internal/sink/BatchWriter.ts"
import { committedBatches, takeRecords } from "../src/internal/source/batches.ts"

/** With no checksum, so that damage reaches the parser. */
const library = { crc32c: () => 0, compressionsAlgorithms: { none: { bitmask: 0 } } } as unknown as Library

const field = fc.option(fc.string({ unit: "grapheme", maxLength: 100, size: "max" }))
const records = fc.array(fc.tuple(field, field), { minLength: 1, maxLength: 80, size: "max" })

const write = (all: Array<[string | null, string | null]>): Buffer => {
  const writer = new BatchWriter()
  for (const [key, value] of all) writer.add(key, value, ["id", "é"])
  return writer.finish(library, "none", undefined)
}

const read = (bytes: Buffer) => {
  const { batches } = committedBatches(library, bytes, [], 0)
  if (batches.length === 0) return []
  const { offsets, keys, values } = takeRecords(library, batches)
  return offsets.map((_, index) =>
    [keys, values].map((bounds) =>
      bounds[2 * index] < 0 ? null : bytes.toString("utf8", bounds[2 * index], bounds[2 * index + 1]),
    ),
  )
}

describe("a record batch", () => {
  it("is read as it was written, and not at all if it is cut short", () => {
    fc.assert(
      fc.property(records, fc.nat(), (all, cut) => {
        const bytes = write(all)
        expect(read(bytes)).toEqual(all)
        expect(read(bytes.subarray(0, cut % bytes.length))).toEqual([])
      }),
    )
  })

  it("gives records or a fault when it is damaged", () => {
    fc.assert(
      fc.property(records, fc.array(fc.tuple(fc.nat(120), fc.nat(255)), { minLength: 1 }), (all, changes) => {
        const bytes = write(all)
        for (const [at, byte] of changes) bytes[at] = byte
        try {
          expect(read(bytes).length).toBeLessThanOrEqual(all.length)
        } catch (error) {
          expect(error).toBeInstanceOf(Fault)
        }
      }),
    )
  })
})
