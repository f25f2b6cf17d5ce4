import { beforeAll, describe, expect, it } from "@effect/vitest"
import fc from "fast-check"
import { noSdk, pythonCompanion, runClient, weirCompanion, withCompanion } from "./peers.ts"

const BATCHES = 2400

/** What `python/differential.py` prints. */
interface Report {
  readonly counts: { readonly batches: number; readonly unequal: number }
  readonly mismatches: ReadonlyArray<ReadonlyArray<string>>
  readonly exercised: Readonly<Record<string, number>>
  readonly needed: Readonly<Record<string, number>>
  readonly alterations: Readonly<Record<string, { readonly tried: number; readonly caught: number }>>
}

const EXTREMES = ["the lowest int64", "the highest int64", "the highest uint64"]
const STRINGS = ["non-ASCII text", "bytes that are not UTF-8"]
const inOutputsAndState = (values: Array<string>) => values.flatMap((each) => [`output: ${each}`, `external: ${each}`])

const COVERED = {
  "the join": [
    "join: a timer set",
    "join: output of a timer",
    "join: a late message",
    "join: a message after its window",
  ],
  "word count": ["mapper: text YSON read", "mapper: binary YSON read", ...STRINGS.map((each) => `mapper: ${each}`)],
  "a joiner": ["lookup_join: output of a message", "joined: a narrow row"],
  sources: [
    "meter: distribute=false",
    "switches: distribute=false",
    "an output numbered after 1 source streams",
    "an output numbered after 2 source streams",
    "id suffixes",
  ],
  visits: ["ledger: output of a visit"],
  "batch handlers": ["an output with several parents", "tally: a timer set", "tally: output of a timer"],
  resets: ["external: a stored row reset", "internal: a stored value reset"],
  "absent rows": [
    "external: an absent row written",
    "external: an absent row reset",
    "internal: an absent value written",
    "internal: an absent value reset",
    "joined: an absent row",
  ],
  "wide tables": ["external: a wide row changed", "joined: a wide row"],
  "extreme integers": inOutputsAndState(EXTREMES),
  "strings of any bytes": inOutputsAndState(STRINGS),
  "a failing handler": ["a handler's error"],
}

describe.skipIf(noSdk)("Weir and the official Python companion, given the same seeded batches", () => {
  let report: Report

  beforeAll(async () => {
    const seed = fc.readConfigureGlobal().seed!
    report = await withCompanion(weirCompanion(import.meta.dirname), (weir) =>
      withCompanion(pythonCompanion("full_companion.py"), (official) =>
        runClient("differential.py", weir.port, official.port, seed, BATCHES),
      ),
    )
  }, 300_000)

  it("reply alike, but for what python/differences.py lists", () => {
    expect(report.mismatches.map((lines) => lines.join("\n"))).toEqual([])
    expect(report.counts).toMatchObject({ batches: BATCHES, unequal: 0 })
  })

  it("need every difference on that list", () => {
    expect(Object.keys(report.needed).filter((name) => report.needed[name] === 0)).toEqual([])
  })

  it.each(Object.entries(COVERED))("are compared on %s", (_, cases) => {
    expect(cases.filter((each) => !(report.exercised[each] > 0))).toEqual([])
  })

  it("are told apart when a reply is altered", () => {
    const alterations = Object.entries(report.alterations)
    expect(alterations).not.toEqual([])
    expect(alterations.filter(([, { tried, caught }]) => tried === 0 || caught < tried)).toEqual([])
  })
})
