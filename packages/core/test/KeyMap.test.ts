import { describe, expect, it } from "@effect/vitest"
import * as Result from "effect/Result"
import fc from "fast-check"
import { type Cell, Key } from "../src/index.ts"
import { KeyMap } from "../src/unstable.ts"
import { schemaOf } from "./support.ts"

interface Entry {
  readonly key: Key.Key
  readonly step: number
}

const layoutOf = (columns: string): Key.Layout => Result.getOrThrow(Key.layout(schemaOf(columns)))

// Few and confusable values, so that equal keys and near misses are both common.
const VALUES = {
  string: fc.string({ unit: fc.constantFrom("1", "null", "\0", "\udcff"), maxLength: 2 }),
  int64: fc.constantFrom(0, 1, -1, 2 ** 32, 2 ** 32 + 1, 2n ** 53n, 2n ** 53n + 1n),
  boolean: fc.boolean(),
}

const spell = (row: Cell.Row): string => JSON.stringify(row.map((cell) => [typeof cell, String(cell)]))

describe("KeyMap", () => {
  it("takes two keys for one exactly when they are equal, through any sets and deletes", () => {
    const cases = fc
      .array(fc.constantFrom("string", "int64", "boolean"), { minLength: 1, maxLength: 3 })
      .chain((types) => {
        const row = fc.tuple(...types.map((type) => fc.option<Cell.Cell>(VALUES[type])))
        return fc.tuple(fc.constant(types), fc.array(fc.tuple(fc.boolean(), row), { maxLength: 300, size: "max" }))
      })
    fc.assert(
      fc.property(cases, ([types, steps]) => {
        const { fromPlain } = layoutOf(types.map((type, index) => `{name=c${index}; type=${type}}`).join(";"))
        const map = KeyMap.make<Entry>()
        const model = new Map<string, number | undefined>()
        steps.forEach(([isSet, row], step) => {
          if (isSet) map.set({ key: fromPlain(row), step })
          else map.delete(fromPlain(row))
          model.set(spell(row), isSet ? step : undefined)
        })
        expect(steps.map(([, row]) => map.get(fromPlain([...row]))?.step)).toEqual(
          steps.map(([, row]) => model.get(spell(row))),
        )
      }),
    )
  })

  it("goes by the plain cells alone", () => {
    const layout = layoutOf('{name=hash; type=uint64; expression="farm_hash(id)"}; {name=id; type=string}')
    const map = KeyMap.make<Entry>()
    map.set({ key: layout.fromCells([5, "a"]), step: 1 })
    expect(map.get(layout.fromPlain(["a"]))?.step).toBe(1)
  })
})
