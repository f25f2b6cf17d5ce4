import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { assignShards } from "../src/internal/group/assignment.ts"

const claims = fc
  .array(fc.record({ shards: fc.uniqueArray(fc.nat(30)), generation: fc.nat(3) }), { minLength: 1, maxLength: 8 })
  .map((all) => all.map((claim, index) => ({ ...claim, memberId: `m${index}` })))

describe("assigning shards", () => {
  it("gives each shard to one member, evenly, whatever they claim", () => {
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 24 }), claims, (count, all) => {
        const shares = [...assignShards(count, all).values()]
        expect(shares.flat().sort((left, right) => left - right)).toEqual([...Array(count).keys()])
        const sizes = shares.map(({ length }) => length)
        expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1)
      }),
    )
  })

  it("moves shards to a newcomer only", () => {
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 24 }), claims, (count, all) => {
        const before = assignShards(count, all)
        const kept = Array.from(before, ([memberId, shards]) => ({ memberId, shards, generation: 4 }))
        const after = assignShards(count, [{ memberId: "new", shards: [], generation: -1 }, ...kept])
        for (const [memberId, shards] of before) expect(shards).toEqual(expect.arrayContaining(after.get(memberId)!))
      }),
    )
  })
})
