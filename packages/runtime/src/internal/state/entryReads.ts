// Reads the entries of a sorted state from its table into memory.
import type { Cell } from "@weir/core"
import { Sorted } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { retrying } from "../commit/storeCalls.ts"
import type { CachedEntry, KeyEntries } from "./KeyEntries.ts"

export interface EntryTable {
  readonly store: Store.Service
  readonly path: string
  /** How many cells a position has. */
  readonly width: number
  readonly order: (left: Sorted.Bound, right: Sorted.Bound) => number
}

/** Most keys have fewer entries, and so are complete after one read. */
const FIRST_PAGE_ROWS = 32
const MAX_PAGE_ROWS = 1000

const storeBound = (bound: Sorted.Bound | undefined, isUpper: boolean): Store.RowRange["lower"] => {
  if (bound === undefined) return undefined
  const isAfter = bound.at(-1) === Sorted.AFTER
  return { cells: (isAfter ? bound.slice(0, -1) : bound) as Cell.Row, inclusive: isAfter === isUpper }
}

/** Gives the position of the last row. */
const takeIn = ({ width }: EntryTable, entries: KeyEntries, rows: ReadonlyArray<Cell.Row>): Cell.Row | undefined => {
  const start = entries.key.cells.length
  for (const row of rows) entries.restore(row.slice(start, start + width), row.slice(start + width))
  return rows.at(-1)?.slice(start, start + width)
}

/** Reads one page. Gives where it has ended, or nothing if it has reached the end of the range. */
const readPage = (
  table: EntryTable,
  entries: KeyEntries,
  { from, to, reverse }: Sorted.Range,
  limit: number,
): Effect.Effect<Cell.Row | undefined, StoreError> => {
  const range = {
    prefix: entries.key.cells,
    lower: storeBound(from, false),
    upper: storeBound(to, true),
    reverse,
    limit,
  }
  return Effect.map(retrying(table.store.readRanges(table.path, [range])), ([rows]) => {
    const last = takeIn(table, entries, rows)
    return rows.length < limit ? undefined : last
  })
}

/** Reads the first entries of many keys with one call to the store. */
export const readFirstPages = (table: EntryTable, keys: ReadonlyArray<KeyEntries>): Effect.Effect<void, StoreError> => {
  const ranges = keys.map(({ key }) => ({ prefix: key.cells, limit: FIRST_PAGE_ROWS }))
  return Effect.map(retrying(table.store.readRanges(table.path, ranges)), (pages) =>
    keys.forEach((entries, index) => {
      const last = takeIn(table, entries, pages[index])
      if (pages[index].length < FIRST_PAGE_ROWS) entries.isComplete = true
      else entries.floor = [...last!, Sorted.AFTER]
    }),
  )
}

/** Reads on until the key is complete, or has taken `maxBytes` and so counts as large. */
export const readRest = Effect.fnUntraced(function* (
  table: EntryTable,
  entries: KeyEntries,
  maxBytes: number,
): Effect.fn.Return<void, StoreError> {
  for (let limit = FIRST_PAGE_ROWS; !entries.isComplete && !entries.isLarge;) {
    const last = yield* readPage(table, entries, { from: entries.floor }, (limit = Math.min(4 * limit, MAX_PAGE_ROWS)))
    if (last === undefined) entries.isComplete = true
    else entries.floor = [...last, Sorted.AFTER]
    entries.isLarge = !entries.isComplete && entries.bytes >= maxBytes
  }
})

/** For a large key: reads pages until memory has all that the range asks for. */
export const readThrough = Effect.fnUntraced(function* (
  table: EntryTable,
  entries: KeyEntries,
  range: Sorted.Range,
): Effect.fn.Return<Array<CachedEntry>, StoreError> {
  const { order } = table
  const { reverse, limit = Infinity } = range
  const { floor } = entries
  const startsAtFloor = range.from === undefined || (floor !== undefined && order(range.from, floor) <= 0)
  let [from, to] = [startsAtFloor ? floor : range.from, range.to]
  // What lies before the floor is known already.
  let known: Sorted.Range | undefined = startsAtFloor && !reverse && floor ? { ...range, to: floor } : undefined
  for (let rows = Math.min(limit + FIRST_PAGE_ROWS, MAX_PAGE_ROWS); ; rows = Math.min(2 * rows, MAX_PAGE_ROWS)) {
    if (from !== undefined && to !== undefined && order(from, to) >= 0) break
    if (known !== undefined && limit < Infinity && entries.inMemory(known).length >= limit) break
    const last = yield* readPage(table, entries, { from, to, reverse }, rows)
    const end: Sorted.Bound | undefined = last === undefined ? to : [...last, Sorted.AFTER]
    if (startsAtFloor && !reverse) [entries.floor, entries.isComplete] = [end, end === undefined]
    if (last === undefined) break
    if (reverse) to = last
    else from = end
    known = reverse ? { ...range, from: to } : { ...range, to: from }
  }
  return entries.inMemory(range)
})
