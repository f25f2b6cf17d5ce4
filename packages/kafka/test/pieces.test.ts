import { Column } from "@weir/core"
import { RowFormat } from "@weir/runtime"
import { ByteString } from "@weir/yson"
import * as fc from "fast-check"
import { expect, it } from "vitest"
import { partitionOf } from "../src/internal/keys.ts"
import { rangeOf, pieceOf, pieceOfLines, visitRows } from "../src/internal/sink/pieces.ts"

const field = fc.option(
  fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.uint8Array().map(ByteString.fromBytes),
    fc.constant(`${"語".repeat(5000)}\udcff`),
  ),
)

const encoder = { key: ([key]) => key, value: ([, value]) => value }

const textOf = (bytes) => bytes && ByteString.fromBytes(bytes)

it("pieces give back the keys, values and partitions of the rows after any number", () => {
  fc.assert(
    fc.property(fc.array(fc.array(fc.tuple(field, field))), fc.nat(30), (groups, skipped) => {
      const rows = groups.flat()
      const pieces = groups.map((group) => pieceOf(encoder, group))
      const range = rangeOf(8, pieces)
      const seen = []
      visitRows(range, 7 + skipped, (hash, key, value) => seen.push([textOf(key), textOf(value), hash % 12]) > 0)
      expect(range.last).toBe(7 + rows.length)
      expect(seen).toEqual(rows.slice(skipped).map(([key, value]) => [key, value, partitionOf(key, 12)]))
    }),
    { numRuns: 50 },
  )
})

it("a piece is the same when it is made from the rows' JSON lines", () => {
  const json = { ...encoder, value: RowFormat.toJson(Column.toSchema({ key: Column.String, value: Column.String })) }
  fc.assert(
    fc.property(fc.array(fc.tuple(field, field)), (rows) => {
      const lines = Buffer.from(rows.map((row) => `${json.value(row)}\n`).join(""))
      expect(Buffer.compare(pieceOfLines(json, rows, lines), pieceOf(json, rows))).toBe(0)
    }),
    { numRuns: 50 },
  )
})
