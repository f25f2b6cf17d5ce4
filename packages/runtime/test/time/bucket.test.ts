import fc from "fast-check"
import { expect, it } from "vitest"
import { Bucket } from "../../src/internal/timers/Bucket.ts"

const moves = fc.array(fc.tuple(fc.constantFrom("add", "add", "take", "remove", "list", "move"), fc.nat(30)), {
  maxLength: 80,
  size: "max",
})

it("gives records by key, whenever they are added, removed or moved", () =>
  fc.assert(
    fc.property(moves, (script) => {
      const bucket = new Bucket(0)
      const keys: Array<number> = []
      /** The offset of each key that is not gone. */
      const live = new Map<number, number>()
      const records = {
        isGone: (at: number) => live.get(keys[at]) !== at,
        compareKeys: (left: number, right: number) => keys[left] - keys[right],
      }
      const place = (key: number) => live.set(key, keys.push(key) - 1).get(key)!
      for (const [move, key] of script) {
        const expected = [...live.keys()].sort((left, right) => left - right)
        if (move === "add" && !live.has(key)) bucket.add(place(key))
        if (move === "remove") live.delete(key)
        if (move === "move") bucket.move(records, (at) => place(keys[at]))
        if (move === "take" && live.size > 0) {
          expect(keys[bucket.first(records)]).toBe(expected[0])
          live.delete(expected[0])
        }
        if (move === "list") {
          const listed: Array<number> = []
          bucket.every(records, (at) => listed.push(keys[at]) > 0)
          expect(listed).toEqual(expected)
        }
      }
    }),
    { seed: 1, numRuns: 300 },
  ))

it("does not sort its other records again when each that leaves adds one", () => {
  const COUNT = 2000
  const bucket = new Bucket(0)
  let [lowest, comparisons] = [0, 0]
  const records = {
    isGone: (at: number) => at < lowest,
    compareKeys: (left: number, right: number) => (comparisons++, left - right),
  }
  for (let index = 0; index < COUNT; index++) bucket.add(2 * index)
  for (; lowest < 2 * COUNT; lowest++) {
    expect(bucket.first(records)).toBe(lowest)
    if (lowest % 2 === 0) bucket.add(lowest + 1)
  }
  expect(comparisons).toBeLessThan(20 * COUNT)
})
