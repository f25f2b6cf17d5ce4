// Two commits that each touch every part of a store, and what the store holds after each.
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { allPages, allTimers, change, commitOf, page, PATH, scanAll, SHARD, timer } from "./support.ts"

export const OTHER_PATH = "//conformance/other"

export const contents = (store: Store.Service): Effect.Effect<unknown, StoreError> =>
  Effect.all({
    rows: scanAll(store, PATH),
    timers: allTimers(store, SHARD, "queue"),
    pages: allPages(store, SHARD, "log"),
    checkpoint: store.readCheckpoint(SHARD),
  })

export const FIRST_COMMIT = commitOf({
  id: "first",
  tables: { [PATH]: [change("a", null, [1, "x"]), change("b", null, [2, null])] },
  timers: { queue: { set: [timer(10, "a", 5)] } },
  logs: { log: { append: [page(1)] } },
  marks: { position: "1", old: "x" },
})

export const AFTER_FIRST = {
  rows: [
    ["a", 1, "x"],
    ["b", 2, null],
  ],
  timers: [timer(10, "a", 5)],
  pages: [page(1)],
  checkpoint: { commitId: Option.some("first"), marks: FIRST_COMMIT.marks },
}

/** Changes everything that `FIRST_COMMIT` wrote, and then `others` in another table. */
export const secondCommit = (...others: ReadonlyArray<Store.RowChange>): Store.Commit =>
  commitOf({
    id: "second",
    tables: { [PATH]: [change("a", [1, "x"], [3, null]), change("b", [2, null], null)], [OTHER_PATH]: others },
    timers: { queue: { fired: [timer(10, "a", 5)], set: [timer(20, "b")] } },
    logs: { log: { trimThrough: 1, append: [page(2)] } },
    marks: { position: "2", old: null },
  })

export const AFTER_SECOND = {
  rows: [["a", 3, null]],
  timers: [timer(20, "b")],
  pages: [page(2)],
  checkpoint: { commitId: Option.some("second"), marks: new Map([["position", "2"]]) },
}
