import { expect, it } from "@effect/vitest"
import fc from "fast-check"
import { rowToText } from "../../src/internal/commit/rowText.ts"
import { Bucket } from "../../src/internal/timers/Bucket.ts"
import { keyText, parseKey, sortable, withName } from "../../src/internal/timers/timerKeys.ts"

const SEEDED = { seed: 13, numRuns: 2000 }

const cell = fc.oneof(
  fc.string({ unit: fc.constantFrom("a", "1", '"', "\\", ",", "[", "]", "\n", "\u00e9", "\uffff", "\udcff", "😀") }),
  fc.integer(),
  fc.double().filter((value) => !Object.is(value, -0)),
  fc.bigInt({ min: 2n ** 53n, max: 2n ** 64n - 1n }),
  fc.constantFrom(null, true, false, 1e20, 1e21),
)

it("a timer's key is the JSON of its cells, as format 1 has it, and comes back exactly", () =>
  fc.assert(
    fc.property(fc.array(cell, { maxLength: 3 }), (plain) => {
      const text = keyText(plain)
      expect(text).toBe(sortable(rowToText(plain)))
      expect(parseKey(text)).toEqual({ plain, name: undefined })
      expect(parseKey(withName(text, "a\nb"))).toEqual({ plain, name: "a\nb" })
    }),
    SEEDED,
  ))

it("a bucket of any size is a sorted set of keys", () =>
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(5), fc.nat(40).map(String)), { maxLength: 300, size: "max" }), (steps) => {
      const bucket = new Bucket(1000)
      const keys = new Set<string>()
      for (const [action, key] of steps) {
        const entry = bucket.find(key)
        expect(entry?.key).toBe(keys.has(key) ? key : undefined)
        if (action < 3) keys.add(bucket.findOrAdd(key, 0).key)
        else if (action < 5 && entry) expect(bucket.delete(entry)).toBe(keys.delete(key) && keys.size === 0)
        else if (keys.size > 0) expect(bucket.first.key).toBe([...keys].sort()[0])
      }
      expect(bucket.entries.map(({ key }) => key).sort()).toEqual([...keys].sort())
    }),
    { ...SEEDED, numRuns: 100 },
  ))
