import { ByteString } from "@weir/yson"
import fc from "fast-check"
import { expect, it } from "vitest"
import { JsonLinesWriter } from "../../src/internal/formats/JsonLinesWriter.ts"
import { compileJsonWriter } from "../../src/internal/formats/jsonRows.ts"
import { schemaOf } from "./support.ts"

// A sink that recovers encodes its rows as text, and compares that with the bytes in its file.
it("writes the bytes of each row's text", () => {
  const schema = schemaOf({ a: "int64?", 'é"': "string?", long_name: "double?", d: "bool?", e: "uint64" })
  const edge = fc.constantFrom(0, 9, 10, 999_999_999, 1e9, 2 ** 31 - 1, 2 ** 31, 2 ** 53 - 1)
  const integer = fc.oneof(
    fc.maxSafeInteger(),
    fc.integer(),
    edge,
    edge.map((value) => 0 - value),
  )
  const text = fc.oneof(
    fc.string({ maxLength: 80, size: "max" }),
    fc.string({ unit: "binary", maxLength: 80, size: "max" }),
    fc.uint8Array().map(ByteString.fromBytes),
  )
  const double = fc.oneof(fc.double(), integer)
  const row = fc.tuple(
    ...[integer, text, double, fc.boolean()].map((each) => fc.option(each)),
    fc.bigInt(2n ** 53n, 2n ** 64n - 1n),
  )
  const [writer, toText] = [new JsonLinesWriter(schema), compileJsonWriter(schema, "\n")]
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.array(row, { maxLength: 30 }), (start, rows) => {
      expect(writer.write(start, rows).toString()).toBe(start + rows.map(toText).join(""))
    }),
    { numRuns: 300 },
  )
})
