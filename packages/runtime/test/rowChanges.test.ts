import { expect, it } from "@effect/vitest"
import { Key, LogicalType, TableSchema } from "@weir/core"
import * as Result from "effect/Result"
import fc from "fast-check"
import { RowChanges } from "../src/index.ts"
import { ChangePacker } from "../src/internal/packed/changes.ts"
import { CLEAN, DIRTY } from "../src/internal/packed/Entry.ts"
import { RowLog } from "../src/internal/packed/RowLog.ts"

const cell = fc.oneof(
  fc.constantFrom(null, true, false, "\uDCFF", "x".repeat(200)),
  fc.double(),
  fc.integer(),
  fc.bigInt(-(2n ** 63n), 2n ** 64n - 1n),
  fc.string({ unit: "binary" }),
)
const row = fc.array(cell, { maxLength: 4 })

it("plain changes come back as they were, also on another thread", () => {
  const change = fc.record({ key: row, before: fc.option(row), values: fc.option(row) }, { noNullPrototype: true })
  fc.assert(
    fc.property(fc.array(change), (changes) => {
      const copy = RowChanges.fromPacked(structuredClone(RowChanges.from(changes).packed))
      expect([...copy]).toStrictEqual(changes)
      const backwards = Uint32Array.from(changes.keys()).toReversed()
      expect([...copy.select(backwards)]).toEqual([...copy].toReversed())
      expect(changes.map((_, index) => copy.deletesAt(index))).toEqual(changes.map(({ values }) => values === null))
    }),
  )
})

it.each([2n ** 64n, -(2n ** 63n) - 1n, undefined, {}])("%s is refused as a cell", (value) => {
  expect(() => RowChanges.from([{ key: ["a"], before: null, values: [value] }])).toThrow(/A cell is/)
})

const id = { name: "id", type: LogicalType.simple("int64") }
const computed = (name: string, type: LogicalType.SimpleName, expression: string) => ({
  name,
  type: LogicalType.simple(type),
  expression,
})

it.each([
  ["no computed cell", [id]],
  ["a hash first", [computed("hash", "uint64", "farm_hash(id)"), id]],
  ["a signed cell first", [computed("wide", "int64", "id << 60"), id]],
  ["two computed cells", [computed("hash", "uint64", "farm_hash(id)"), id, computed("next", "int64", "id + 1")]],
])("a cache's entries give whole keys at every read, and outlive later writes (%s)", (_, columns) => {
  const layout = Result.getOrThrow(Key.layout(TableSchema.make(columns)))
  const [added, changed, deleted] = [-1, 0, 1].map((each) => layout.fromPlain([each]))
  const log = new RowLog()
  const entries = [
    log.add(added, ["a"], DIRTY),
    log.change(log.add(changed, ["b"], CLEAN), ["c"]),
    log.change(log.add(deleted, ["d"], CLEAN), null),
  ]
  const packer = new ChangePacker(entries.length, log.liveBytes)
  for (const entry of entries) packer.add(entry)
  const changes = RowChanges.fromPacked(structuredClone(packer.finish(layout.schema)))
  log.change(entries[0], ["z"])
  const expected = [
    { key: added.cells, before: null, values: ["a"] },
    { key: changed.cells, before: ["b"], values: ["c"] },
    { key: deleted.cells, before: ["d"], values: null },
  ]
  expect([[...changes], [...changes]]).toStrictEqual([expected, expected])
})
