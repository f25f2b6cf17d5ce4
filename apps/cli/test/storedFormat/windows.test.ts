// Format 1 kept all of a key's open windows in one row. If this fails, fix the code: the fixture must never be made again.
import { copyFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { type Store, StoreError } from "@weir/runtime"
import { SqliteStore } from "@weir/store-sqlite"
import { Effect, Exit } from "effect"
import { fixedWindows, hopping, sessions } from "../../../../packages/testing/test/operators/models.ts"
import { repository, scratchFolder } from "../../../../test-support/files.ts"
import { rows, run, textOf } from "../fixtures/windows-format-1/pipeline.js"

const arrivals = rows.map(({ user, time, id }) => ({ row: { key: user, id }, time, watermark: 0 }))
const tumbling = fixedWindows(arrivals, hopping(30))

const textsOf = ({ results }: typeof tumbling, keeps = (_id: number) => true): Array<string> =>
  results.map(({ row: { key, span, rows } }) =>
    textOf(key, span!.start, span!.end, rows.map(({ row }) => row.id).filter(keeps)),
  )

const EXPECTED = [
  textsOf(tumbling),
  textsOf(sessions(arrivals, 10)),
  [...textsOf(tumbling), ...textsOf(tumbling, (id) => id % 2 === 0)],
]

it.live("many open windows for each key resume exactly, though the move of their rows is killed again and again", () =>
  Effect.gen(function* () {
    const file = join(scratchFolder(), "store.sqlite")
    copyFileSync(join(repository, "apps/cli/test/fixtures/windows-format-1/store.sqlite"), file)
    const store = yield* SqliteStore.make({ file })
    const packed = Effect.map(
      Effect.forEach(["tumbling", "session", "join"], (name) => store.scan(`//windows/${name}`, { limit: 9 })),
      (tables) => tables.flat(),
    )
    expect((yield* packed).filter((row) => row.at(-1) !== null)).toHaveLength(9)

    const results: Array<Array<string>> = [[], [], []]
    const unmoved = new Set<number>()
    for (let kills = 0; (yield* packed).length > 0; kills++) {
      const commit: Store.Service["commit"] = Effect.fnUntraced(function* (lease, changes) {
        const moves = [...changes.tables.keys()].some((path) => path.endsWith("_entries"))
        if (!moves || kills % 3 > 0) yield* store.commit(lease, changes)
        if (moves) return yield* new StoreError({ reason: "Failed", message: "The run was killed on purpose." })
      })
      expect(
        Exit.isFailure(yield* Effect.exit(run({ ...store, maxRowsInCommit: 20, commit }, rows.length, results))),
      ).toBe(true)
      unmoved.add((yield* packed).length)
      expect(kills).toBeLessThan(20)
    }
    expect(unmoved.size).toBeGreaterThan(4)
    yield* run(store, rows.length, results)
    expect(results.map((texts) => texts.sort())).toEqual(EXPECTED.map((texts) => texts.sort()))
  }),
)
