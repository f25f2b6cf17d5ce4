import { Column } from "@weir/core"
import { Sorted } from "@weir/core/unstable"
import fc from "fast-check"
import { expect, it } from "vitest"
import { EntryList } from "../../src/internal/state/EntryList.ts"

const order = Sorted.orderOf(Column.toSchema({ at: Column.Int32 }))
const at = fc.nat(3000)
const range = fc.record({ from: at, to: at, reverse: fc.boolean(), limit: fc.nat(1500) }, { requiredKeys: [] })

it("a list of any length reads ranges as a sorted array does", () =>
  fc.assert(
    fc.property(fc.array(fc.tuple(at, fc.nat(900), fc.nat(2), range), { maxLength: 12 }), (steps) => {
      const list = new EntryList(order)
      const model = new Set<number>()
      for (const [start, count, action, { from, to, reverse, limit }] of steps) {
        for (let each = start; each < start + count; each++) {
          expect(list.get([each]) !== undefined).toBe(model.has(each))
          if (action === 0) list.delete([each])
          else if (!model.has(each)) list.add({ position: [each] })
          if (action === 0) model.delete(each)
          else model.add(each)
        }
        const inRange = [...model].filter((each) => each >= (from ?? 0) && each < (to ?? Infinity))
        const wanted = inRange.sort((left, right) => (reverse ? right - left : left - right)).slice(0, limit)
        const [lower, upper] = [from, to].map((bound) => (bound === undefined ? undefined : [bound]))
        expect(list.read({ from: lower, to: upper, reverse, limit }).map(({ position }) => position[0])).toEqual(wanted)
      }
    }),
    { numRuns: 20 },
  ))
