// Each operator with random options, beside its model. Lengths are in the units of the script.
import { Aggregate, DataStream, OutputCollector, RuntimeContext, StateDescriptors } from "@weir/core"
import { DateTime, Effect, Option, Schema } from "effect"
import fc from "fast-check"
import { AGGREGATES, compare, fieldOf, Row } from "./aggregates.ts"
import * as Model from "./models.ts"
import { type Script, scripts, type Sent, type Subject } from "./scripts.ts"

export type Case = readonly [Script, Subject]

/** A failure prints the script and the options. */
const cases = <const O extends object>(
  options: { readonly [Name in keyof O]: fc.Arbitrary<O[Name]> },
  make: (options: O, unit: number) => Subject,
  adjust: (options: O) => Partial<Script> = () => ({}),
): fc.Arbitrary<Case> =>
  fc.tuple(scripts, fc.record(options) as fc.Arbitrary<O>).map(([script, given]) => {
    const subject = { ...make(given, script.unit), [fc.toStringMethod]: () => JSON.stringify(given) }
    return [{ ...script, ...adjust(given) }, subject]
  })

const length = fc.integer({ min: 1, max: 12 })
const allowed = fc.constantFrom(undefined, undefined, 0, 2, 6, 15)
const isUntimed = fc.constantFrom(false, false, false, true)
const untimed = (options: { readonly isUntimed: boolean }) => ({ isUntimed: options.isUntimed })
const names = fc.uniqueArray(fc.constantFrom(...Object.keys(AGGREGATES)), { minLength: 1, maxLength: 12, size: "max" })
const keyed = (rows: DataStream.DataStream<Row, unknown>) => rows.pipe(DataStream.keyBy("key"))

const mapResults = <B, C, A>({ results, late }: Model.Expected<B, A>, f: (row: B) => C): Model.Expected<C, A> => ({
  results: results.map(({ row, time }) => ({ row: f(row), time })),
  late,
})

const boundsOf = (span: Model.Span | undefined) =>
  span && { window_start: DateTime.makeUnsafe(span.start), window_end: DateTime.makeUnsafe(span.end) }

const aggregatesOf = (chosen: ReadonlyArray<string>) =>
  Object.fromEntries(chosen.map((name) => [name, AGGREGATES[name][0]]))

const summary =
  (chosen: ReadonlyArray<string>, isFlagged = false) =>
  ({ key, span, rows, isCorrection }: Model.Group<Row>) => ({
    key,
    ...boundsOf(span),
    ...(isFlagged && { is_correction: isCorrection }),
    ...Object.fromEntries(chosen.map((name) => [name, AGGREGATES[name][1](rows)])),
  })

const window = (
  spec: DataStream.WindowSpec & { readonly allowedLateness?: number | undefined },
  chosen: ReadonlyArray<string>,
  model: (arrivals: Array<Sent>) => Model.Expected<Model.Group<Row>, Row>,
): Subject => ({
  build: ({ left, late }) => keyed(left).pipe(DataStream.window("it", { ...spec, late }, aggregatesOf(chosen))),
  model: (arrivals) => mapResults(model(arrivals), summary(chosen, spec.allowedLateness !== undefined)),
  keepsState: "count" in spec,
})

const grid = cases({ size: length, every: length, allowed, names }, (options, unit) => {
  const [size, every] = [unit * options.size, unit * Math.min(options.size, options.every)]
  const allowedLateness = options.allowed && options.allowed * unit
  const kind = size === every ? { tumbling: size } : { hopping: size, every }
  return window({ ...kind, allowedLateness }, options.names, (arrivals) =>
    Model.fixedWindows(arrivals, Model.hopping(size, every), allowedLateness),
  )
})

const HOUR = 3_600_000

/** Berlin's midnights around the day in 2024 on which its clocks went forward. */
const MIDNIGHTS = Array.from({ length: 100 }, (_, day) => Date.UTC(2024, 2, 28 + day, day <= 3 ? -1 : -2))

const berlinDays: Model.Spans = (time) => [
  { start: MIDNIGHTS.findLast((each) => each <= time)!, end: MIDNIGHTS.find((each) => each > time)! },
]

const calendar = cases(
  { allowed, names },
  (options) => {
    const allowedLateness = options.allowed && options.allowed * HOUR
    return window({ calendar: "day", timeZone: "Europe/Berlin", allowedLateness }, options.names, (arrivals) =>
      Model.fixedWindows(arrivals, berlinDays, allowedLateness),
    )
  },
  () => ({ start: Date.UTC(2024, 2, 30), unit: HOUR }),
)

const session = cases({ gap: length, allowed, names }, (options, unit) => {
  const [gap, allowedLateness] = [unit * options.gap, options.allowed && options.allowed * unit]
  return window({ session: gap, allowedLateness }, options.names, (all) => Model.sessions(all, gap, allowedLateness))
})

const sliding = cases({ size: fc.oneof(length, fc.constant(70)), names }, ({ size, names }, unit) =>
  window({ sliding: size * unit }, names, (arrivals) => Model.sliding(arrivals, size * unit)),
)

const count = cases(
  { size: length, step: length, names, isUntimed },
  ({ size, step, names }) => {
    const every = Math.min(size, step)
    return window({ count: size, every }, names, (arrivals) => Model.counted(arrivals, size, every))
  },
  untimed,
)

const emit = fc.constantFrom(undefined, undefined, "arrival" as const)
const takenBy = (given: "arrival" | undefined, arrivals: Array<Sent>) => (given ? arrivals : Model.released(arrivals))

const aggregate = cases(
  { names, emit, isUntimed },
  ({ names, emit }) => ({
    build: ({ left }) => keyed(left).pipe(DataStream.aggregate("it", aggregatesOf(names), { emit })),
    model: (arrivals) => mapResults(Model.running(takenBy(emit, arrivals)), summary(names)),
    keepsState: true,
  }),
  untimed,
)

const top = cases(
  {
    count: fc.constantFrom(1, 2, 4, 40),
    by: fc.constantFrom("int", "double", "big", "decimal", "decimal", "text", "date", "size"),
    order: fc.constantFrom("ascending", "descending"),
    ties: fc.boolean(),
    size: fc.option(length, { freq: 2 }),
    emit,
    isUntimed,
  },
  ({ size, count, by, order, ties, emit }, unit) => ({
    build: ({ left, late }) =>
      keyed(left).pipe(
        DataStream.top("it", {
          count,
          by,
          order,
          ties,
          late,
          ...(size ? { window: { tumbling: size * unit } } : { emit }),
        }),
      ),
    model: (arrivals) => {
      const sign = order === "ascending" ? 1 : -1
      const byScore = (one: Row, other: Row) => sign * compare(fieldOf(one, by), fieldOf(other, by))
      const ranked = Model.best(size ? arrivals : takenBy(emit, arrivals), {
        count,
        ties,
        order: byScore,
        spansOf: size ? Model.hopping(size * unit) : undefined,
      })
      return mapResults(ranked, ({ row, rank, span }) => ({ ...row, ...boundsOf(span), rank }))
    },
    keepsState: size === null,
  }),
  (options) => ({ isUntimed: options.isUntimed && options.size === null }),
)

const dedupe = cases(
  { within: fc.option(length), by: fc.constantFrom("key", "int", "big", "date"), isUntimed },
  ({ within, by }, unit) => {
    const idOf = (row: Row) => row[by]?.valueOf() ?? null
    const span = within === null ? Infinity : within * unit
    let passed: Array<Model.Timed<Row>> = []
    return {
      build: ({ left, late }) => left.pipe(DataStream.dedupe("it", { by, late, ...(within && { within: span }) })),
      model: (arrivals) => {
        const expected = Model.deduplicated(arrivals, idOf, span)
        passed = expected.results
        return expected
      },
      maySkip: ({ row, time }) =>
        passed.some((each) => idOf(each.row) === idOf(row) && Math.abs(each.time - time) < span),
      keepsState: within === null,
    }
  },
  (options) => ({ isUntimed: options.isUntimed && options.within === null }),
)

const join = cases(
  {
    kind: fc.constantFrom("window", "within", "unbounded", "asOf"),
    type: fc.constantFrom("inner", "left", "right", "full"),
    size: length,
    before: fc.nat(6),
    after: fc.nat(6),
    isUntimed,
  },
  ({ kind, size, ...options }, unit) => {
    const type = kind === "asOf" && options.type !== "inner" ? "left" : options.type
    const within = { before: options.before * unit, after: options.after * unit }
    const reach = kind === "window" ? { window: { tumbling: size * unit } } : kind === "within" ? { within } : {}
    const modelKind = kind === "window" ? { spansOf: Model.hopping(size * unit) } : kind === "within" ? within : kind
    return {
      build: ({ left, right, late: policy }) => {
        const late = typeof policy === "object" ? { left: policy, right: policy } : policy
        return kind === "asOf"
          ? keyed(left).pipe(DataStream.joinAsOf("it", keyed(right), { type: type as "left", late }))
          : keyed(left).pipe(DataStream.join("it", keyed(right), { type, late, ...reach }))
      },
      model: (arrivals) => Model.joined(arrivals, (each) => !(each as Sent).isRight, modelKind, type),
      readsRight: true,
      keepsState: kind === "unbounded" || kind === "asOf",
    }
  },
  (options) => ({ isUntimed: options.isUntimed && options.kind === "unbounded" && options.type === "inner" }),
)

/** Rows are looked up in a table that the other input keeps. With no times, that has just the rows before them. */
const table = cases(
  { type: fc.constantFrom("inner", "left"), deletes: fc.boolean() },
  ({ type, deletes }) => {
    const Entry = Schema.Struct({ key: Row.fields.key, int: Row.fields.int })
    const entryOf = ({ id, key, int }: Row) => (deletes && id % 3 === 0 ? null : { key, int })
    return {
      build: ({ left, right }) => {
        const kept = keyed(right).pipe(DataStream.toTable("kept", { schema: Entry, row: entryOf }))
        const found = keyed(left).pipe(DataStream.lookup("it", { table: "kept", schema: Entry, type }))
        const Both = Schema.Struct({ left: Row, right: Schema.NullOr(Entry) })
        const changes = kept.pipe(DataStream.map((row) => ({ left: row, right: null })))
        return changes.pipe(
          DataStream.merge(found),
          DataStream.map(Both, (row) => row),
        )
      },
      model: (arrivals) => ({
        results: arrivals.flatMap(({ row, time, isRight }, index) => {
          const latest = arrivals.slice(0, index).findLast((each) => each.isRight && each.row.key === row.key)
          const right = isRight || row.key === null || latest === undefined ? null : entryOf(latest.row)
          return isRight || right !== null || type === "left" ? [{ row: { left: row, right }, time }] : []
        }),
        late: [],
      }),
      readsRight: true,
      keepsState: true,
    }
  },
  () => ({ isUntimed: true }),
)

const toTable = cases({}, () => ({
  build: ({ left, late }) => keyed(left).pipe(DataStream.toTable("it", { late })),
  model: Model.ordered,
  isOrdered: true,
  keepsState: true,
}))

const stateless = cases({ concurrency: fc.constantFrom(1, 4) }, ({ concurrency }) => ({
  build: ({ left }) => {
    const { small, rest } = left.pipe(
      DataStream.branch({ none: ({ int }) => int === null, small: ({ size }) => size < 5 }),
    )
    return small.pipe(
      DataStream.flatMap(Row, (row) => [row, { ...row, text: 0 }]),
      DataStream.merge(rest),
      DataStream.mapEffect(Row, (row) => Effect.as(pause(row), { ...row, id: -1 - row.id }), { concurrency }),
    )
  },
  model: (arrivals) => ({
    results: arrivals.flatMap(({ row, time }) =>
      (row.int === null ? [] : row.size < 5 ? [row, { ...row, text: 0 }] : [row]).map((each) => ({
        row: { ...each, id: -1 - row.id },
        time,
      })),
    ),
    late: [],
  }),
  isOrdered: true,
}))

const Tally = Schema.Struct({ key: Row.fields.key, ids: Schema.Array(Schema.Int) })
const Pending = StateDescriptors.list("/pending", Schema.Struct({ id: Schema.Int, end: Schema.Int }), { sortBy: "end" })
const concurrency = fc.constantFrom(1, 1, 4)
const pause = ({ id }: { readonly id: number }) => Effect.forEach(Array.from({ length: id % 4 }), () => Effect.yieldNow)

/** Each row is emitted with its key's last three ids, which shows the order in which the handler has got them. */
const processState = cases(
  { isSorted: fc.boolean(), handlesLate: fc.boolean(), concurrency },
  ({ isSorted, handlesLate, concurrency }) => ({
    build: ({ left, late = isSorted ? undefined : "deadLetter" }) =>
      keyed(left).pipe(
        DataStream.process("it", {
          state: Schema.Struct({ ids: Tally.fields.ids }),
          output: Tally,
          order: isSorted ? "eventTime" : undefined,
          late: handlesLate ? (isSorted ? "handle" : undefined) : late,
          concurrency,
          onMessage: Effect.fnUntraced(function* ({ key, payload }, { state, emit }) {
            const ids = [...(Option.getOrUndefined(yield* state.get)?.ids ?? []), payload.id].slice(-3)
            yield* pause(payload)
            yield* state.set({ ids })
            yield* emit({ ...key, ids })
          }),
        }),
      ),
    model: (arrivals) => {
      const late = handlesLate ? [] : arrivals.filter(Model.isBehind)
      const taken = (isSorted ? Model.released(arrivals) : arrivals).filter((each) => !late.includes(each))
      const results = taken.map(({ row: { key }, time }, index) => {
        const own = taken.slice(0, index + 1).filter(({ row }) => row.key === key)
        return { row: { key, ids: own.slice(-3).map(({ row }) => row.id) }, time }
      })
      return { results, late }
    },
    isOrdered: true,
    keepsState: true,
  }),
)

/** Tumbling windows that are written by hand, with a list and timers. */
const processTimers = cases({ size: length, isNamed: fc.boolean(), concurrency }, (options, unit) => {
  const { isNamed, concurrency } = options
  const size = options.size * unit
  return {
    build: ({ left, late = "deadLetter" }) =>
      keyed(left).pipe(
        DataStream.process("it", {
          states: [Pending],
          output: Tally,
          namedTimers: isNamed,
          late,
          concurrency,
          onMessage: Effect.fnUntraced(function* (message) {
            const end = Model.hopping(size)(message.eventMillis)[0].end
            yield* (yield* RuntimeContext.getState(Pending, message)).append({ id: message.payload.id, end })
            yield* pause(message.payload)
            yield* OutputCollector.addTimer({ triggerMillis: end, ...(isNamed && { name: `${end}` }) })
          }),
          onTimer: Effect.fnUntraced(function* (timer, { emit }) {
            const pending = yield* RuntimeContext.getState(Pending, timer)
            const due = { through: timer.triggerMillis }
            yield* emit({ ...timer.key, ids: (yield* pending.read(due)).map(({ id }) => id) })
            yield* pending.removeRange(due)
          }),
        }),
      ),
    model: (arrivals) => {
      const inTime = arrivals.filter((each) => !Model.isBehind(each))
      const results = Model.fixedWindows(inTime, Model.hopping(size)).results.map(({ row: { key, rows }, time }) => ({
        row: { key, ids: rows.map(({ row }) => row.id) },
        time: time + 1,
      }))
      return { results, late: arrivals.filter(Model.isBehind) }
    },
  }
})

const Link = Schema.Struct({ key: Row.fields.key, n: Schema.Int })
type Link = typeof Link.Type
type Links = DataStream.DataStream<Link, unknown>
type Stage = readonly [
  build: (id: string, rows: Links) => Links,
  model: (rows: Array<Model.Arrival<Link>>) => Array<Model.Timed<Link>>,
]

const byKey = (rows: Links) => rows.pipe(DataStream.keyBy("key"))
const link = ({ key, n }: Link): Link => ({ key, n: n % 7 })
const paired = ({ left, right }: Model.Pair<Link>): Link =>
  link({ key: (left ?? right)!.key, n: (left?.n ?? 1) + 2 * (right?.n ?? 1) })

/** None of these depends on the order of simultaneous rows, which is not promised between keys. */
const stagesOf = (size: number): Record<string, Stage> => {
  const summing = (
    spec: DataStream.WindowSpec,
    model: (rows: Array<Model.Arrival<Link>>) => Model.Expected<Model.Group<Link>, Link>,
  ): Stage => [
    (id, rows) => byKey(rows).pipe(DataStream.window(id, spec, { n: Aggregate.sum("n") }), DataStream.map(Link, link)),
    (rows) =>
      mapResults(model(rows), (group) => link({ ...group, n: group.rows.reduce((sum, { row }) => sum + row.n, 0) }))
        .results,
  ]
  const isLeft = ({ n }: Link): boolean => n % 3 > 0
  const joining = (options: DataStream.JoinOptions<Link, Link>, kind: Model.JoinKind): Stage => [
    (id, rows) => {
      const { left, rest } = byKey(rows).pipe(DataStream.branch({ left: isLeft }))
      return left.pipe(DataStream.join(id, rest, { ...options, type: "full" }), DataStream.map(Link, paired))
    },
    (rows) =>
      mapResults(
        Model.joined(rows, ({ row }) => isLeft(row), kind, "full"),
        paired,
      ).results,
  ]
  return {
    tumbling: summing({ tumbling: size }, (rows) => Model.fixedWindows(rows, Model.hopping(size))),
    hopping: summing({ hopping: 3 * size, every: 2 * size }, (rows) =>
      Model.fixedWindows(rows, Model.hopping(3 * size, 2 * size)),
    ),
    session: summing({ session: size }, (rows) => Model.sessions(rows, size)),
    sliding: summing({ sliding: size }, (rows) => Model.sliding(rows, size)),
    windowJoin: joining({ window: { tumbling: size } }, { spansOf: Model.hopping(size) }),
    intervalJoin: joining({ within: { after: size } }, { before: 0, after: size }),
    dedupe: [
      (id, rows) => rows.pipe(DataStream.dedupe(id, { by: ["key", "n"], within: size })),
      (rows) => Model.deduplicated(rows, ({ key, n }) => key && key + n, size).results,
    ],
    top: [
      (id, rows) =>
        byKey(rows).pipe(
          DataStream.top(id, { count: 2, by: "n", ties: true, window: { tumbling: size } }),
          DataStream.map(Link, link),
        ),
      (rows) => {
        const ranking = { count: 2, ties: true, order: (one: Link, other: Link) => other.n - one.n }
        return mapResults(Model.best(rows, { ...ranking, spansOf: Model.hopping(size) }), ({ row }) => row).results
      },
    ],
    mapEffect: [(_, rows) => rows.pipe(DataStream.mapEffect(Link, Effect.succeed, { concurrency: 3 })), (rows) => rows],
    // Its results come from two steps, one of which holds rows back.
    merge: [
      (id, rows) => byKey(rows).pipe(DataStream.dedupe(id, { by: ["key", "n"], within: size }), DataStream.merge(rows)),
      (rows) => [...Model.deduplicated(rows, ({ key, n }) => key && key + n, size).results, ...rows],
    ],
  }
}

const stage = fc.tuple(fc.constantFrom(...Object.keys(stagesOf(1))), fc.integer({ min: 1, max: 5 }))

const chain = cases(
  { stages: fc.array(stage, { minLength: 2, maxLength: 4 }), isSorted: fc.boolean() },
  (options, unit) => {
    const stages = options.stages.map(([name, size]) => stagesOf(size * unit)[name])
    const start = ({ key, id }: Row): Link => link({ key, n: id })
    return {
      build: ({ left, right }) =>
        stages.reduce<Links>(
          (rows, [build], index) => build(`step${index}`, rows),
          left.pipe(DataStream.merge(right), DataStream.map(Link, start)),
        ),
      model: (arrivals) => ({
        results: stages.reduce<Array<Model.Timed<Link>>>(
          (rows, [, model]) => model(rows.map((each) => ({ ...each, watermark: 0 }))),
          arrivals.map(({ row, time }) => ({ row: start(row), time })),
        ),
        late: [],
      }),
      readsRight: true,
    }
  },
  ({ isSorted }) => ({ lateness: isSorted ? undefined : 20, late: "letters" }),
)

export const SUBJECTS: Readonly<Record<string, fc.Arbitrary<Case>>> = {
  "a tumbling or hopping window": grid,
  "a calendar window": calendar,
  "a session window": session,
  "a sliding window": sliding,
  "a count window": count,
  aggregate,
  top,
  dedupe,
  "a join": join,
  lookup: table,
  toTable,
  "process with state": processState,
  "process with timers and a list": processTimers,
  "branch, flatMap, merge and mapEffect": stateless,
  "a chain of operators": chain,
}
