import { expect } from "@effect/vitest"
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { allPages, commitOf, page, SHARD, type Test } from "./support.ts"

const changeLog = (
  store: Store.Service,
  changes: Partial<Store.LogChanges>,
  log = "log",
): Effect.Effect<void, StoreError> =>
  Effect.flatMap(store.acquire(SHARD), (lease) => store.commit(lease, commitOf({ logs: { [log]: changes } })))

export const logTests = (test: Test): void => {
  test("a read gives the pages above a number, in order, up to the limit", function* (connect) {
    const store = yield* connect
    expect(yield* allPages(store, SHARD, "log")).toEqual([])
    const pages = [3, 9, 10, 2 ** 32, Number.MAX_SAFE_INTEGER].map(page)
    yield* changeLog(store, { append: pages.slice(0, 2) })
    yield* changeLog(store, { append: pages.slice(2) })
    expect(yield* allPages(store, SHARD, "log")).toEqual(pages)
    expect(yield* store.readLog(SHARD, "log", { after: 3, limit: 2 })).toEqual(pages.slice(1, 3))
    expect(yield* store.readLog(SHARD, "log", { after: 8, limit: 1 })).toEqual([page(9)])
    expect(yield* store.readLog(SHARD, "log", { after: Number.MAX_SAFE_INTEGER, limit: 1 })).toEqual([])
  })

  test("trimming removes the pages that end at or before the number", function* (connect) {
    const store = yield* connect
    yield* changeLog(store, { append: [3, 6, 9].map(page) })
    yield* changeLog(store, { trimThrough: 5 })
    expect(yield* allPages(store, SHARD, "log")).toEqual([6, 9].map(page))
    yield* changeLog(store, { trimThrough: 6, append: [page(12)] })
    expect(yield* allPages(store, SHARD, "log")).toEqual([9, 12].map(page))
  })

  test("trimming also covers the pages of its own commit", function* (connect) {
    const store = yield* connect
    yield* changeLog(store, { trimThrough: 3, append: [3, 6].map(page) })
    expect(yield* allPages(store, SHARD, "log")).toEqual([page(6)])
  })

  test("a page holds any text, however long", function* (connect) {
    const store = yield* connect
    const texts = ["", "007", "\uFEFF'\"\\\n😀", "сообщение\n".repeat(200_000)]
    const pages = texts.map((messages, index) => ({ last: index + 1, messages }))
    yield* changeLog(store, { append: pages })
    expect(yield* allPages(store, SHARD, "log")).toEqual(pages)
  })

  test("logs are kept apart", function* (connect) {
    const store = yield* connect
    yield* changeLog(store, { append: [page(1)] })
    yield* changeLog(store, { trimThrough: 1, append: [page(2)] }, "Log")
    expect(yield* allPages(store, SHARD, "log")).toEqual([page(1)])
    expect(yield* allPages(store, SHARD, "Log")).toEqual([page(2)])
  })
}
