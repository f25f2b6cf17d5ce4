import type { Cell, LogicalType } from "@weir/core"
import type { YtError } from "@weir/yt-client"
import type { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import type { Endpoint, Interval, KeyQueries } from "./KeyQueries.ts"
import { ranksOf } from "./ranks.ts"

export interface KeyColumn {
  readonly wire: LogicalType.WireType
  readonly toWire: (cell: Cell.Cell) => Yson.Value
}

/** A query cannot compare the values of such a column. */
export const isNested = ({ wire }: KeyColumn): boolean => wire === "any" || wire === "composite"

type Rows = Effect.Effect<Array<Cell.Row>, YtError>

/** Reading this many more rows costs about as much as one more query. */
const SPARE_ROWS = 250

/** About the square root of `left * right`. */
const geometricMean = (left: bigint, right: bigint): bigint => 1n << BigInt((left * right).toString(2).length >> 1)

/**
 * Finds the last rows of an interval. A cluster reads only forwards, and `ORDER BY … DESC` reads the whole interval. So
 * this reads the first page, and while pages come back full, it bisects the values above them.
 */
export class BackwardSearch {
  readonly #queries: KeyQueries
  readonly #columns: ReadonlyArray<KeyColumn>

  constructor(queries: KeyQueries, columns: ReadonlyArray<KeyColumn>) {
    this.#queries = queries
    this.#columns = columns
  }

  /** From the last row backwards, up to a finite `limit`. `origin` is the least value that the search has seen. */
  last(interval: Interval, limit: number, origin?: Yson.Value): Rows {
    return Effect.gen({ self: this }, function* () {
      const { equal, max } = interval
      const column = this.#columns[equal.length]
      const size = limit + SPARE_ROWS
      const page = yield* this.#queries.inInterval(interval, size)
      if (page.length < size) return page.toReversed().slice(0, limit)
      if (isNested(column)) {
        return (yield* this.#queries.inInterval(interval, Number.MAX_SAFE_INTEGER)).toReversed().slice(0, limit)
      }

      const cells = page.map((row) => row[equal.length])
      const pivot = column.toWire(cells[size - 1])
      const start = column.toWire(cells.find((cell) => cell !== null) ?? null)
      const windows =
        pivot === null
          ? [{ equal, min: { value: null, inclusive: false }, max }]
          : this.#windowsAbove(interval, { origin, start, pivot })
      let rows: Array<Cell.Row> = []
      for (const window of windows) {
        rows = rows.concat(yield* this.last(window, limit - rows.length, origin ?? start ?? undefined))
        if (rows.length >= limit) return rows
      }
      // The page may have ended among the rows that share its last value.
      rows = rows.concat(yield* this.last({ equal: [...equal, pivot] }, limit - rows.length))
      return rows.concat(page.slice(0, cells.indexOf(cells[size - 1])).toReversed()).slice(0, limit)
    })
  }

  /** Cuts what lies above `pivot` into intervals, from the top down. A full page reached from `start` to `pivot`. */
  *#windowsAbove(
    { equal, max: bound }: Interval,
    { origin, start, pivot }: { origin: Yson.Value | undefined; start: Yson.Value; pivot: Yson.Value },
  ): Generator<Interval> {
    const ranks = ranksOf(this.#columns[equal.length].wire, pivot)
    const low = ranks.of(pivot)
    const pageWidth = low - ranks.of(start) + 1n
    const covered = low - ranks.of(origin ?? start) + 1n
    let max: Endpoint | undefined = bound
    let width = (bound === undefined || Number.isNaN(bound.value) ? ranks.top : ranks.of(bound.value)) - low
    // The rows that a caller wants are often right below its bound, so the first window is about one page wide.
    let guesses = origin === undefined && bound !== undefined
    while (width > pageWidth) {
      // The geometric mean finds the magnitude of the last value in a few steps, where halving would take up to 64.
      const half = width > 16n * covered ? geometricMean(width, covered) : width / 2n
      width = guesses ? width - (pageWidth * 3n + 3n) / 4n : half
      guesses = false
      const value = ranks.valueAt(low + width)
      yield { equal, min: { value, inclusive: false }, max }
      max = { value, inclusive: true }
    }
    yield { equal, min: { value: pivot, inclusive: false }, max }
  }
}
