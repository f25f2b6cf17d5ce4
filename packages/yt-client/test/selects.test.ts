import { describe, expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { cluster } from "./cluster.ts"

describe("a select", () => {
  it.live("has a literal for each double that a cluster would round, outside strings and names", () =>
    Effect.gen(function* () {
      const { tables, sent } = yield* cluster()
      const quoted = `"\\"{x}" '{x}' \`{x}\` [a[b]{x}]`
      const placeholders = { x: 1e-7, half: 0.5, list: ['a"', [2 / 3, 1n]] }
      yield* Effect.ignore(Stream.runDrain(tables.select(`${quoted} {x} {half} {list}`, { placeholders })))
      const [{ parameters }] = yield* sent("select_rows")
      expect(parameters.get("query")).toBe(`${quoted}  0.0000001  {half}  ("a\\"", (0.6666666666666666, 1)) `)
    }),
  )

  for (const code of [726, 764, 1722, 1723, 1724]) {
    it.live(`is sent again after the passing error ${code}`, () =>
      Effect.gen(function* () {
        const { tables, standIn, sent } = yield* cluster()
        yield* standIn.inject({ command: "select_rows", fault: { kind: "error", code } })
        yield* Stream.runDrain(tables.select("* from [//tmp/users]"))
        expect(yield* sent("select_rows")).toHaveLength(2)
      }),
    )
  }
})
