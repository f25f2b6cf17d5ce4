// The operators over windows and totals.
import * as DateTime from "effect/DateTime"
import type * as Duration from "effect/Duration"
import * as Column from "../../Column.ts"
import type { Definition } from "../computationModel.ts"
import { millisOf, positiveMillisOf } from "../durations.ts"
import { expected, refuse } from "../failures.ts"
import { countWindows } from "../operators/countWindows.ts"
import { orderNeedOf, type Windowing } from "../operators/Fold.ts"
import { calendarGrid, type CalendarUnit, fixedGrid, type Grid, type Span } from "../operators/grids.ts"
import { gridWindows } from "../operators/gridWindows.ts"
import { hoppingWindows } from "../operators/hoppingWindows.ts"
import { KeyedRows, valueAt } from "../operators/KeyedRows.ts"
import { runningAggregate } from "../operators/keyedTables.ts"
import { emittingInOrder, type Late, type Operator } from "../operators/Operator.ts"
import type { OperatorCall } from "../operators/OperatorCall.ts"
import { sessionWindows } from "../operators/sessionWindows.ts"
import { slidingWindows } from "../operators/slidingWindows.ts"
import { type Ranking, topRows } from "../operators/topRows.ts"
import { requireKnown } from "../plan/options.ts"
import { fieldsOfRow } from "../rowForm.ts"
import { keepingAbsence } from "../rows/extendedRows.ts"
import { fieldColumn } from "../rows/rowTypes.ts"
import { type Aggregates, bindAggregates, type Results } from "./aggregateModel.ts"
import { columnsOfFields, comparableOf, type Field, type Flat, joinColumns, type Scalar } from "./fields.ts"
import { type DataStream, type Node, operator, requireColumns, requireTime, type Wiring } from "./graph.ts"
import { building, keyedBy, type TableOption } from "./steps.ts"

/**
 * A `Duration.Input`. All fields of its object form are optional, so inside an intersection that form would let any
 * string compile, such as "1h".
 */
type Length =
  | `${number} ${Duration.Unit}`
  | number
  | bigint
  | Duration.Duration
  | readonly [seconds: number, nanos: number]
  | "Infinity"
  | "-Infinity"
  | (Duration.DurationObject & object)

/** Windows that follow each other: of one length and counted from 1970, or the periods of a time zone's calendar. */
export type Periods = { readonly tumbling: Length } | { readonly calendar: CalendarUnit; readonly timeZone: string }

interface Correctable {
  /** For how long after its end a window still takes rows. Each of those emits the window's result again. */
  readonly allowedLateness?: Length | undefined
}

interface Clocked {
  /** With `"wall"`, a row counts under the time at which it is handled. */
  readonly clock?: "event" | "wall" | undefined
}

/** Which rows belong together. */
export type WindowSpec =
  | ((Periods | { readonly hopping: Length; readonly every: Length }) & Correctable & Clocked)
  /** A window ends at each row's time. It holds that time, and not the one that is its length earlier. */
  | { readonly sliding: Length }
  /** A session ends once this gap has passed with no row. */
  | ({ readonly session: Length } & Correctable)
  /** After each `every` rows, by default `count`, the last `count` rows. */
  | { readonly count: number; readonly every?: number | undefined }

export interface LateOption<A> {
  /** Where rows go that come too late. By default they become dead letters. */
  readonly late?: Late<A>
}

/** A window holds the times from its start up to, but without, its end. */
export interface WindowBounds {
  readonly window_start: DateTime.Utc
  readonly window_end: DateTime.Utc
}

type KeyPart<K> = K extends object ? K : unknown

/** `Count` and `Allowed` are what it has in those options, on which the fields of a result depend. */
interface WindowOptions<A, Count, Allowed> extends LateOption<A>, TableOption {
  readonly count?: Count
  readonly allowedLateness?: Allowed
}

type Unless<Option, Absent, Present> = [Option] extends [undefined] ? Absent : Present

type WindowPart<Count, Allowed> = Unless<Count, WindowBounds, unknown> &
  Unless<Allowed, unknown, { readonly is_correction: boolean }>

const BOUNDS = { window_start: Column.DateTime.required, window_end: Column.DateTime.required }

const addBounds = (row: Record<string, unknown>, { start, end }: Span): void => {
  row.window_start = DateTime.makeUnsafe(start)
  row.window_end = DateTime.makeUnsafe(end)
}

/** The options of each kind of window, beside the one that names it. */
const KINDS: Readonly<Record<string, ReadonlyArray<string>>> = {
  tumbling: ["allowedLateness", "clock"],
  calendar: ["timeZone", "allowedLateness", "clock"],
  hopping: ["every", "allowedLateness", "clock"],
  sliding: [],
  session: ["allowedLateness"],
  count: ["every"],
}

/** Gives the name of the kind. `more` are the operator's own options, which stand in the same object. */
const kindOf = (spec: object, kinds: typeof KINDS, more: ReadonlyArray<string>): string => {
  const given = Object.keys(spec ?? {})
  const kind = given.find((name) => Object.hasOwn(kinds, name))
  if (kind === "sliding" && given.includes("every"))
    refuse(
      'a sliding window ends at each row. For one that starts at intervals, write { hopping: "1 hour", every: "5 minutes" }',
    )
  if (kind === "tumbling" && given.includes("timeZone"))
    refuse('tumbling windows count from 1970 in UTC. For the days of a time zone, write { calendar: "day", timeZone }')
  requireKnown("option", given, kind ? [kind, ...kinds[kind], ...more] : [...Object.entries(kinds).flat(2), ...more])
  return kind ?? refuse(`it needs one of ${Object.keys(kinds).join(", ")}, as in { tumbling: "1 minute" }`)
}

const gridOf = (spec: Periods): Grid =>
  "calendar" in spec
    ? calendarGrid(spec.calendar, spec.timeZone)
    : fixedGrid(positiveMillisOf("`tumbling`", spec.tumbling))

/** The options that say which rows belong together, as a `Definition` has them. */
export const windowOptions = (spec: object | undefined): Definition["options"] => {
  const isLength = (name: string): boolean =>
    !["calendar", "timeZone", "clock", "count"].includes(name) && !(name === "every" && "count" in spec!)
  const known = Object.entries(KINDS).flat(2)
  const given = Object.entries(spec ?? {}).filter(([name, value]) => known.includes(name) && value !== undefined)
  const stated = given.filter(([name, value]) => !(name === "clock" && value === "event"))
  return Object.fromEntries(
    stated.map(([name, value]) => [name, isLength(name) ? millisOf(name, value) : String(value)]),
  )
}

/** For an operator whose windows must not overlap. */
export const periodsOf = (spec: Periods): Grid => {
  kindOf(spec, { tumbling: [], calendar: ["timeZone"] }, [])
  return gridOf(spec)
}

const requireCount = (name: string, count: unknown): number =>
  Number.isSafeInteger(count) && (count as number) >= 1
    ? (count as number)
    : expected(`a whole number of 1 or more in \`${name}\``, count)

const refuseGaps = (size: number, every: number): void => {
  if (every > size) refuse("`every` must not be more than the window's length, or some rows would be in no window")
}

const windowsOf = (parent: Node, spec: WindowSpec): ((windowing: Windowing) => Operator) => {
  if ("count" in spec) {
    const [size, every] = [requireCount("count", spec.count), requireCount("every", spec.every ?? spec.count)]
    refuseGaps(size, every)
    return (windowing) => countWindows(size, every, parent.timing !== "none", windowing)
  }
  const { clock = "event", allowedLateness }: Clocked & Correctable = spec as object
  requireKnown("clock", [clock], ["event", "wall"])
  if (clock === "event") requireTime(parent)
  else if (allowedLateness !== undefined)
    refuse("no row is late by the wall clock, so it cannot have `allowedLateness`")
  if ("sliding" in spec) return slidingWindows.bind(undefined, positiveMillisOf("`sliding`", spec.sliding))
  if ("session" in spec) return sessionWindows.bind(undefined, positiveMillisOf("`session`", spec.session))
  let grid: Grid
  if ("hopping" in spec) {
    const [size, every] = [positiveMillisOf("`hopping`", spec.hopping), positiveMillisOf("`every`", spec.every)]
    refuseGaps(size, every)
    grid = fixedGrid(size, every)
  } else grid = gridOf(spec)
  return (windowing) =>
    (grid.hop < Infinity && windowing.allowedLateness === 0 ? hoppingWindows : gridWindows)(grid, windowing, clock)
}

/** Makes the function that starts a result with the fields of its key. */
const keyReader = ({ key }: Node): ((call: OperatorCall) => Record<string, unknown>) =>
  key === undefined ? () => ({}) : ({ keyed }) => keyed.key

/**
 * Aggregates each key's rows over windows, or all rows if the stream has no key. A result has the fields of the key, the
 * window's bounds and the aggregates. Its event time is the window's last millisecond.
 *
 * @example
 * DataStream.window("hourly", { tumbling: "1 hour" }, { count: Aggregate.count, total: Aggregate.sum("amount") })
 */
export const window = <A, Given extends Aggregates<A>, Count = undefined, Allowed = undefined>(
  id: string,
  spec: NoInfer<WindowSpec> & WindowOptions<NoInfer<A>, Count, Allowed>,
  aggregates: Given,
): (<K, E, R, In extends string>(
  self: DataStream<A, K, E, R, In>,
) => DataStream<Flat<KeyPart<K> & WindowPart<Count, Allowed> & Results<Given>>, undefined, E, R, In>) =>
  operator("window", id, (parent) => {
    const hasBounds = kindOf(spec, KINDS, ["late", "table"]) !== "count"
    const { allowedLateness, clock }: Clocked & Correctable = spec as object
    const windows = windowsOf(parent, spec)
    const isTimed = parent.timing !== "none" || clock === "wall"
    const { fold, columns, read, meanings, aggregatesNeedingRows } = bindAggregates(
      aggregates,
      requireColumns(parent),
      isTimed,
    )
    const flag: Column.Columns = allowedLateness === undefined ? {} : { is_correction: Column.Boolean.required }
    const keyOf = keyReader(parent)
    const settings = {
      state: `/${id}`,
      fold,
      late: spec.late,
      allowedLateness: millisOf("`allowedLateness`", allowedLateness ?? 0),
    }
    return {
      ...keyedBy([parent]),
      id,
      columns: joinColumns(columnsOfFields(parent.key ?? []), hasBounds ? BOUNDS : {}, flag, columns),
      timing: clock === "wall" ? "exact" : parent.timing,
      usesTime: clock !== "wall",
      // Count windows are exempt: a row closes each one, so every aggregate has seen that row.
      definition: {
        options: windowOptions(spec),
        aggregates: meanings,
        aggregatesNeedingRows: hasBounds ? aggregatesNeedingRows : undefined,
      },
      build: building(id, spec, (emit) => ({
        needsArrivalOrder: orderNeedOf(fold),
        ...windows({
          ...settings,
          emit: (call, cells, span, time, isCorrection) => {
            const row = keyOf(call)
            if (hasBounds) addBounds(row, span)
            if (allowedLateness !== undefined) row.is_correction = isCorrection
            emit(call, read(cells, row), time)
          },
        }),
      })),
    }
  })

/** For a step that emits a result for each row, over the rows so far. */
interface EmitOption {
  /**
   * By default rows that have times are taken in their order, so each waits for the watermark. With `"arrival"` a result
   * comes at once, and covers the rows that have arrived.
   */
  readonly emit?: "eventTime" | "arrival" | undefined
}

/** A table ends up the same in any order, so rows wait only if something reads the results. */
const orderOf = ({ timing }: Node, { emit = "eventTime" }: EmitOption, wiring: Wiring): Partial<Operator> => {
  requireKnown("value of `emit`", [emit], ["eventTime", "arrival"])
  return emittingInOrder(emit === "eventTime" && timing !== "none" && wiring.emit !== undefined)
}

/**
 * Keeps aggregates over all of each key's rows in a table, and emits the key's new totals for each row.
 *
 * @example
 * DataStream.aggregate("spending", { payments: Aggregate.count, total: Aggregate.sum("amount") })
 */
export const aggregate = <A, Given extends Aggregates<A>>(
  id: string,
  aggregates: Given,
  options: TableOption & EmitOption = {},
): (<K, E, R, In extends string>(
  self: DataStream<A, K, E, R, In>,
) => DataStream<Flat<KeyPart<K> & Results<Given>>, undefined, E, R, In>) =>
  operator("aggregate", id, (parent) => {
    requireKnown("option", Object.keys(options), ["table", "emit"])
    const { fold, columns, read, meanings } = bindAggregates(
      aggregates,
      requireColumns(parent),
      parent.timing !== "none",
    )
    const keyOf = keyReader(parent)
    return {
      ...keyedBy([parent]),
      id,
      columns: joinColumns(columnsOfFields(parent.key ?? []), columns),
      keeps: options,
      definition: { aggregates: meanings },
      usesTime: true,
      build: building(id, options, (emit, wiring) => ({
        ...runningAggregate(
          `/${id}`,
          fold,
          wiring.emit && ((call, cells, time) => emit(call, read(cells, keyOf(call)), time)),
        ),
        ...orderOf(parent, options, wiring),
      })),
    }
  })

/** Which rows `top` keeps. */
export interface TopOptions<A, By, Window = Periods | undefined> extends LateOption<A>, TableOption, EmitOption {
  readonly count: number
  readonly by: By
  /** By default the greatest values are the best. A null is less than any value. */
  readonly order?: "descending" | "ascending" | undefined
  /** Also keeps the rows that tie with the last one, and gives tied rows one rank. Otherwise the earliest wins. */
  readonly ties?: boolean | undefined
  readonly window?: Window
}

type Ranked<A, Window> = Flat<A & Unless<Window, unknown, Omit<WindowBounds, keyof A>> & { readonly rank: number }>

/**
 * Keeps the best rows of each key, or of all rows if the stream has no key, and gives each its `rank`. With a `window`
 * they are emitted when it closes. Without one they stay in the step's table, and a row is emitted when it gets in.
 *
 * @example
 * DataStream.top("busiest", { count: 10, by: "total", window: { tumbling: "1 minute" } })
 */
export const top = <A, Window extends Periods | undefined = undefined>(
  id: string,
  options: TopOptions<NoInfer<A>, NoInfer<Field<A, Scalar>>, Window>,
): (<E, R, In extends string>(
  self: DataStream<A, unknown, E, R, In>,
) => DataStream<Ranked<A, Window>, undefined, E, R, In>) =>
  operator("top", id, (parent) => {
    if (options === undefined) refuse("it needs `count` and `by`")
    const { order = "descending", ties = false, late } = options
    if (typeof ties !== "boolean") expected("true or false in `ties`", ties)
    requireKnown("option", Object.keys(options), ["count", "by", "order", "ties", "window", "emit", "late", "table"])
    requireKnown("order", [order], ["descending", "ascending"])
    const grid = options.window && periodsOf(options.window)
    if (grid !== undefined) requireTime(parent)
    if (grid !== undefined && options.emit !== undefined)
      refuse("it emits a `window` when that closes, so it cannot have `emit`")
    const columns = requireColumns(parent)
    const own = Object.fromEntries([...fieldsOfRow(columns).keys()].map((name) => [name, fieldColumn(columns, [name])]))
    const bounds = Object.fromEntries(Object.entries(grid ? BOUNDS : {}).filter(([name]) => !Object.hasOwn(own, name)))
    const step = keyedBy([parent])
    const ranking: Omit<Ranking, "emit"> = {
      state: `/${id}`,
      rows: new KeyedRows(columns, step.parents[0].key, Object.keys(step.keyColumns), true),
      by: comparableOf(columns, options.by),
      count: requireCount("count", options.count),
      isAscending: order === "ascending",
      keepsTies: ties,
      isTimed: parent.timing !== "none",
      grid,
      late,
    }
    return {
      ...step,
      id,
      columns: keepingAbsence(
        columns,
        joinColumns(own, bounds as Column.Columns, { rank: Column.Int64Number.required }),
      ),
      definition: {
        options: {
          ...windowOptions(options.window),
          count: String(options.count),
          by: options.by,
          order,
          ties: String(ties),
        },
      },
      usesTime: true,
      build: building(id, options, (emit, wiring) => ({
        ...topRows({
          ...ranking,
          emit: (call, row, rank, span, time) => {
            const ranked: Record<string, unknown> = {}
            if (span !== undefined) addBounds(ranked, span)
            for (const name in own) {
              const value = valueAt(row, [name])
              if (value !== undefined || Object.hasOwn(row as object, name)) ranked[name] = value
              else delete ranked[name]
            }
            ranked.rank = rank
            emit(call, ranked, time)
          },
        }),
        ...(grid === undefined && orderOf(parent, options, wiring)),
      })),
    }
  })
