import { describe, expect, it } from "@effect/vitest"
import { Column, FlowStreams, LogicalType, TableSchema } from "@weir/core"
import { RowCodec } from "@weir/core/unstable"
import { Result, Schema } from "effect"
import fc from "fast-check"
import { rowSamples } from "../../../core/test/schemas.ts"
import { RowFormat } from "../../src/index.ts"

const Item = Column.Struct({ itemId: Column.Int64.required, at: Column.Timestamp })
const schema = Column.toSchema({ items: Column.List(Item), byName: Column.Dict(Column.String.required, Item) })

const fromJson = (text: string, of = schema) => Result.merge(RowFormat.fromJson(of)(text))
const fromYson = (text: string) => RowFormat.fromSlices("yson", schema)(Buffer.from(text), [0, text.length])[0]

describe("a nested struct in input", () => {
  const ROW = ['[{"itemId"=7;"at"=#;};]', '[["a";{"itemId"=8;"at"=#;};];]']

  it("ignores other fields, and finds its own in other spellings", () => {
    expect(fromJson('{"items":[{"item_id":7,"x":1e999}],"byName":{"a":{"ItemID":"8","x":{}}}}')).toEqual(ROW)
    expect(fromYson("{items=[{item_id=7;x=1}];byName=[[a;{itemId=8;x={}}]]}")).toEqual(ROW)
  })

  it("reads dates as a column does", () => {
    expect(fromJson('{"items":[{"itemId":7,"at":"1970-01-01 00:00:01"}]}')[0]).toBe('[{"itemId"=7;"at"=1000000u;};]')
  })

  it.each([
    ['{"itemId":1,"at":"soon"}', 'member "at": expected a date'],
    ['{"itemld":1}', 'member "itemId": a value is required, but the row has none. Did you mean "itemId"'],
    ['{"item_id":1,"ITEMID":2}', 'member "itemId": the row has it twice'],
    ["5", "expected a struct"],
  ])("refuses %s, with its place", (item, message) => {
    expect(fromJson(`{"items":[${item}]}`)).toMatchObject({
      message: expect.stringContaining(`column "items": item 0: ${message}`),
    })
  })

  it("takes null for an `any` that is not optional", () => {
    const anything = TableSchema.make([{ name: "a", type: { kind: "list", item: LogicalType.simple("any") } }])
    expect(fromJson('{"a":[null,1]}', anything)).toEqual(["[#;1;]"])
  })
})

describe("the rows of a Schema", () => {
  it("have exact decimals, however JSON spells them", () => {
    const { schema } = FlowStreams.typed("rows", Schema.Struct({ a: Schema.Array(Schema.BigDecimal) }))
    expect(fromJson('{"a":[0.10000000000000000001,"1.5e-20",1e3,"2.50"]}', schema)).toEqual([
      '["0.10000000000000000001";"0.000000000000000000015";"1000";"2.5";]',
    ])
  })

  it("are the same after a trip through JSON or YSON", () => {
    const rows = rowSamples(2).chain(({ schema, values }) => fc.tuple(fc.constant(schema), values))
    fc.assert(
      fc.property(rows, ([type, value]) => {
        const { columns, schema } = FlowStreams.typed("rows", type)
        const cells = RowCodec.make(columns, schema!).encode(value)
        const text = Buffer.from(RowFormat.toYson(schema!)(cells))
        expect(RowFormat.fromSlices("yson", schema!)(text, [0, text.length])).toEqual([cells])
        expect(fromJson(RowFormat.toJson(schema!)(cells), schema)).toEqual(cells)
      }),
      { numRuns: 200 },
    )
  })
})
