// Where rows enter a graph, and where they leave it.
import type * as Duration from "effect/Duration"
import * as FlowStreams from "../../FlowStreams.ts"
import type { TableSchema } from "../../TableSchema.ts"
import * as EventTime from "../../unstable/EventTime.ts"
import { at, refuse } from "../failures.ts"
import { toComputation } from "../operators/Operator.ts"
import { type Source, type SourceOptions, timingOf } from "../plan/sources.ts"
import type { InputType, RowOf, RowType } from "../rows/rowTypes.ts"
import type { Field, Numeric, Time } from "./fields.ts"
import { type Any, type DataStream, type Node, nodeOf, producersOf, requireColumns, streamOf } from "./graph.ts"
import { sourceTiming } from "./inputTimes.ts"
import { keyedBy } from "./steps.ts"

/** A stream that comes from outside. It is also a `FlowStream`, for computations and for `TestPipeline.send`. */
export interface Input<out Id extends string, out A>
  extends DataStream<A, undefined, never, never, Id>, FlowStreams.FlowStream<Id, A> {}

/** A stream that leaves the pipeline. It is also a `FlowStream`, for computations and for `TestPipeline.output`. */
export interface Output<out Id extends string, out A, out E = never, out R = never, out In extends string = string>
  extends DataStream<A, undefined, E, R, In>, FlowStreams.FlowStream<Id, A> {}

/** Where the rows of an input have their event time, and how far they may be out of order. */
export interface InputOptions<in A, out TimeField = string> extends Pick<SourceOptions, "format" | "idle"> {
  /** A field, or a function that gives a time or Unix milliseconds. Only a field works on a Flow cluster. */
  readonly time: TimeField | ((row: A) => Time | number)
  /**
   * How far a row may be behind the latest one before it. A live input must state it. Without it, a finite input is read
   * to its end and then handled in event-time order, so no row is late.
   */
  readonly lateness?: Duration.Input | undefined
}

const sourceNode = (source: Source): Node => {
  const rule = source.timing && timingOf(source.timing, source.schema).eventTime
  const stream = { ...source, exactTime: rule && ((schema: TableSchema) => EventTime.reader(rule, schema)) }
  return { kind: "input", stream, source, columns: source.columns, key: undefined, timing: rule ? "exact" : "none" }
}

/**
 * A stream that comes from outside, whose rows an Effect Schema, another Standard Schema or columns describe. Windows,
 * joins by time and timers need its `time`.
 *
 * @example
 * const payments = DataStream.input("payment", Payment, { time: "at", lateness: "1 minute" })
 */
export const input = <const Id extends string, T extends InputType>(
  id: Id,
  type: T,
  options?: NoInfer<InputOptions<RowOf<T>, Field<RowOf<T>, string | Numeric | Time>>>,
): Input<Id, RowOf<T>> => {
  const stream: FlowStreams.FlowStream = FlowStreams.typed(id, type as never)
  return at(`DataStream.input("${id}")`, () =>
    streamOf(
      sourceNode({
        ...stream,
        endsTime: true,
        timing: options && sourceTiming(stream.columns!, options as never),
      }),
      stream,
    ),
  )
}

/** The rows that a computation sends to a typed stream, or that an operator sends to its `late` stream. */
export const from = <A>(stream: FlowStreams.FlowStream<string, A>): DataStream<A, undefined, never, never, never> => {
  const columns = stream?.columns ?? refuse("DataStream.from needs a stream that FlowStreams.typed has made")
  return streamOf({ kind: "input", stream, source: undefined, columns, key: undefined, timing: "seconds" })
}

/** A stream has one writer, so rows that several steps make pass through one more. */
const collected = (parent: Node, { id, columns }: FlowStreams.FlowStream): Node => {
  if (new Set(producersOf(parent)).size === 1) return parent
  const typed: Node = { ...parent, kind: "fused", parents: [parent], connect: (next) => next, columns }
  return {
    ...keyedBy([typed], [[]]),
    id: `${id}-merge`,
    columns,
    usesTime: false,
    build: ({ placement, emit }) =>
      toComputation(
        { states: [], isPure: true, onMessage: (call, { payload }) => emit!(call, payload, call.time) },
        placement,
      ),
  }
}

type Ending<Id extends string, A> = <E, R, In extends string>(
  self: DataStream<A, unknown, E, R, In>,
) => Output<Id, A, E, R, In>

/**
 * Names the stream as one of the pipeline's results. It needs a Schema only after a function that was given none.
 * Fields that the Schema does not name are left out.
 *
 * @example
 * const alerts = large.pipe(DataStream.output("alert"))
 */
export function output<const Id extends string>(
  id: Id,
): <A, E, R, In extends string>(self: DataStream<A, unknown, E, R, In>) => Output<Id, A, E, R, In>
export function output<const Id extends string, T extends RowType>(id: Id, type: T): Ending<Id, RowOf<T>>
export function output(id: string, type?: RowType): (self: Any) => Any {
  return (self) =>
    at(`DataStream.output(${JSON.stringify(id)})`, () => {
      const parent = nodeOf(self)
      const stream: FlowStreams.FlowStream = FlowStreams.typed(id, (type ?? requireColumns(parent)) as never)
      const { columns } = stream
      const node = {
        kind: "output",
        parent: collected(parent, stream),
        stream,
        columns,
        key: undefined,
        timing: parent.timing,
      } as const
      return streamOf(node, stream)
    })
}
