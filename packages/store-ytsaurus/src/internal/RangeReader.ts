import { Cell, Key, LogicalType, TableSchema } from "@weir/core"
import { RowRanges, type Store } from "@weir/runtime"
import type { Tables, YtError } from "@weir/yt-client"
import { Yson } from "@weir/yson"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { BackwardSearch, isNested, type KeyColumn } from "./BackwardSearch.ts"
import { type Endpoint, hasLiteral, type Interval, KeyQueries } from "./KeyQueries.ts"

/** A range, and the rows that have been found for it. */
interface Request {
  readonly range: Store.RowRange
  readonly prefix: ReadonlyArray<Yson.Value>
  rows: Array<Cell.Row>
}

/** A query travels in the headers of its request, which proxies and balancers limit. */
const MAX_PREFIX_CHARACTERS = 16_000
/** What a placeholder adds to its value's length. */
const PLACEHOLDER_CHARACTERS = 16
const MAX_SHARED_LIMIT = 10_000
/** Into how many queries the prefixes are split that a full result has not reached. */
const FAN_OUT = 4

const AT_ONCE = { concurrency: "unbounded", discard: true } as const

/** Cuts the requests into runs whose prefixes fit one query. */
const chunksOf = (requests: ReadonlyArray<Request>): Array<Array<Request>> => {
  const chunks: Array<Array<Request>> = []
  let room = 0
  for (const request of requests) {
    const length = Yson.toText(request.prefix).length + PLACEHOLDER_CHARACTERS * request.prefix.length
    if (length > room) {
      chunks.push([])
      room = MAX_PREFIX_CHARACTERS
    }
    chunks[chunks.length - 1].push(request)
    room -= length
  }
  return chunks
}

/** Reads ranges of a sorted dynamic table. Ranges that are only a prefix share their queries. */
export class RangeReader {
  readonly #columns: ReadonlyArray<KeyColumn>
  readonly #order: (left: Cell.Row, right: Cell.Row) => number
  readonly #ranges: RowRanges.RowRanges
  readonly #queries: KeyQueries
  readonly #backward: BackwardSearch

  constructor(tables: Tables.Service, path: string, schema: TableSchema.TableSchema) {
    const key = TableSchema.keyOf(schema)
    this.#columns = key.columns.map(({ type }) => ({ wire: LogicalType.wireType(type), toWire: Cell.toWire(type) }))
    this.#order = Key.order(key)
    this.#ranges = RowRanges.make(schema)
    this.#queries = new KeyQueries(tables, path, schema)
    this.#backward = new BackwardSearch(this.#queries, this.#columns)
  }

  read(ranges: ReadonlyArray<Store.RowRange>): Effect.Effect<Array<Array<Cell.Row>>, YtError> {
    return Effect.suspend(() => {
      const requests = ranges.map((range): Request => ({ range, prefix: this.#toWire(range.prefix), rows: [] }))
      const wanted = requests.filter(({ range }) => range.limit > 0)
      const alone = wanted.filter((request) => !this.#canShare(request)).map((request) => [request])
      const sharing = wanted
        .filter((request) => this.#canShare(request))
        .sort((left, right) => this.#order(left.range.prefix, right.range.prefix))
      const shared = Object.values(Arr.groupBy(sharing, ({ prefix }) => String(prefix.length))).flatMap(chunksOf)
      const reads = Effect.forEach([...alone, ...shared], (group) => this.#readTogether(group), AT_ONCE)
      return Effect.map(reads, () => requests.map(({ rows }) => rows))
    })
  }

  #toWire(cells: Cell.Row): Array<Yson.Value> {
    return cells.map((cell, index) => this.#columns[index].toWire(cell))
  }

  #canShare({ range: { lower, upper }, prefix }: Request): boolean {
    if (lower !== undefined || upper !== undefined || prefix.length === 0) return false
    return prefix.every((value, index) => hasLiteral(value) && !isNested(this.#columns[index]))
  }

  /** The requests are in key order. A query has one limit for all, so a long range can crowd out those after it. */
  #readTogether(requests: ReadonlyArray<Request>): Effect.Effect<void, YtError> {
    if (requests.length === 1) return this.#readAlone(requests[0])
    return Effect.gen({ self: this }, function* () {
      const total = requests.reduce((sum, { range }) => sum + range.limit + 1, 0)
      const limit = Math.min(total, MAX_SHARED_LIMIT)
      const prefixes = requests.map(({ prefix }) => prefix)
      const rows = yield* this.#queries.withPrefixes(prefixes, limit)
      const unfinished: Array<Array<Request>> = []
      const unreached: Array<Request> = []
      let start = 0
      for (const request of requests) {
        const { range } = request
        const compare = (at: number): number => this.#order(rows[at].slice(0, range.prefix.length), range.prefix)
        while (start < rows.length && compare(start) < 0) start++
        let end = start
        while (end < rows.length && compare(end) === 0) end++
        if (end < limit || (!range.reverse && end - start >= range.limit)) {
          request.rows = this.#ranges.first(rows.slice(start, end), range)
        } else if (end > start) unfinished.push([request])
        else unreached.push(request)
      }
      const rest = Arr.chunksOf(unreached, Math.ceil(unreached.length / FAN_OUT))
      yield* Effect.forEach([...unfinished, ...rest], (group) => this.#readTogether(group), AT_ONCE)
    })
  }

  #readAlone(request: Request): Effect.Effect<void, YtError> {
    const { reverse, limit } = request.range
    return Effect.gen({ self: this }, function* () {
      for (const slice of this.#ranges.slices(request.range)) {
        const left = limit - request.rows.length
        if (left > 0) request.rows = request.rows.concat(yield* this.#readSlice(slice, { reverse, limit: left }))
      }
    })
  }

  #readSlice(
    slice: RowRanges.Slice,
    options: Pick<Store.RowRange, "reverse" | "limit">,
  ): Effect.Effect<Array<Cell.Row>, YtError> {
    const { contains, first } = this.#ranges
    const compared = this.#columns.slice(0, slice.equal.length + (slice.next === undefined ? 0 : 1))
    const nested = compared.findIndex(isNested)
    if (nested >= 0) {
      const all = this.#queries.inInterval({ equal: this.#toWire(slice.equal.slice(0, nested)) }, Infinity)
      return Effect.map(all, (rows) =>
        first(
          Arr.filter(rows, (row) => contains(slice, row)),
          options,
        ),
      )
    }
    const interval = this.#intervalOf(slice)
    if (options.reverse && Number.isFinite(options.limit))
      return this.#backward.last(interval, Math.ceil(options.limit))
    return Effect.map(this.#queries.inInterval(interval, options.limit), (rows) => first(rows, options))
  }

  #intervalOf({ equal, next }: RowRanges.Slice): Interval {
    const toWire = (end: RowRanges.Endpoint | undefined): Endpoint | undefined =>
      end && { value: this.#columns[equal.length].toWire(end.cell), inclusive: end.inclusive }
    const min = next && (toWire(next.min) ?? { value: null, inclusive: false })
    return { equal: this.#toWire(equal), min, max: toWire(next?.max) }
  }
}
