import { IllegalArgument, LogicalType, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import { Result } from "effect"
import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { RowFormat } from "../src/index.ts"

const schema = TableSchema.make([
  { name: "n", type: LogicalType.optional(LogicalType.simple("uint64")) },
  { name: "text", type: LogicalType.optional(LogicalType.simple("string")) },
])

const among = (parts: Array<[gap: string, row: string | Uint8Array]>) => {
  const pieces = parts.flat().map((piece) => Buffer.from(piece))
  let end = 0
  return [Buffer.concat(pieces), pieces.map(({ length }) => (end += length))] as const
}

const outcome = (row: unknown): unknown => (row instanceof IllegalArgument ? row.message : row)

describe("rows among other bytes", () => {
  it("are in JSON what each would be alone, whatever lies between them", () => {
    const text = fc.oneof(
      fc.tuple(fc.bigInt(-1n, 2n ** 64n), fc.string()).map(([n, s]) => `{"n":${n},"text":${JSON.stringify(s)}}`),
      fc.constantFrom("", "{", '{"n":1', "}", '{"n":1}\n', '{\n"n":1}', '{"n":1}\n{"n":2}', '{"text":"é', '"}', "7"),
    )
    const [many, one] = [RowFormat.fromSlices("json", schema), RowFormat.fromJson(schema)]
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.constantFrom("", "\0", "}\n", '"'), text)), (parts) => {
        expect(many(...among(parts)).map(outcome)).toEqual(parts.map(([, row]) => outcome(Result.merge(one(row)))))
      }),
    )
  })

  it("are text or binary YSON maps", () => {
    const row = [2n ** 64n - 1n, "é"]
    const text = RowFormat.toYson(schema)(row)
    const values = [text, Yson.toBinary(Yson.parseUnsafe(text)), "[1]"]
    const read = RowFormat.fromSlices("yson", schema)(...among(values.map((value) => ["\0", value])))
    expect(read.map(outcome)).toEqual([row, row, "expected a map for a row, as in {a=1}"])
  })
})
