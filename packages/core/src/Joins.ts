/** Computations that join a stream with another stream, or with a table. */
import type * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import type * as Column from "./Column.ts"
import * as Computation from "./Computation.ts"
import type { FlowStream } from "./FlowStreams.ts"
import type { Message } from "./Input.ts"
import { runNow } from "./internal/batch/effects.ts"
import { plainHandler } from "./internal/plainHandler.ts"
import type * as StateDescriptors from "./StateDescriptors.ts"
import * as UnixTime from "./UnixTime.ts"
import type { Window } from "./Windows.ts"
import { secondsOf } from "./internal/durations.ts"
import { rowList } from "./internal/rowList.ts"
import { requireFunctions, tumblingSpan, windowed as makeWindowed } from "./internal/windowing.ts"
import type { Span } from "./internal/windowState.ts"

/**
 * Gathers the rows of two streams that share a key and a window, and calls `join` when the window closes. It needs a
 * `key`. A config gives it a `group_by_schema` instead, with a manager for its state and one event-time timer stream.
 */
export const windowed = <
  L,
  R,
  Out,
  const Name extends string,
  KeyColumns extends Column.Columns | undefined = undefined,
  LeftId extends string = string,
  RightId extends string = string,
  OutId extends string = string,
  LateLeftId extends string = never,
  LateRightId extends string = never,
>(
  id: string,
  options: {
    readonly left: FlowStream<LeftId, L>
    readonly right: FlowStream<RightId, R>
    readonly output: FlowStream<OutId, Out>
    readonly key?: KeyColumns
    /** The name of the external state that holds the open windows. */
    readonly state: StateDescriptors.ExternalName<Name>
    /** The table of that state. By default `//PIPELINE/STATE`. */
    readonly path?: string
    readonly size: Duration.Input
    /** Where a row's window starts. A row outside its own window goes where late rows do. By default, windows tumble. */
    readonly start?: NoInfer<(row: L | R) => UnixTime.UnixTime>
    /** Where rows go whose window has closed. Without these they become dead letters, unless it is `"drop"`. */
    readonly late?:
      | "drop"
      | {
          readonly left?: FlowStream<LateLeftId, NoInfer<L>>
          readonly right?: FlowStream<LateRightId, NoInfer<R>>
        }
    /** Each side is in the order of arrival, and one may be empty. */
    readonly join: NoInfer<
      (left: ReadonlyArray<L>, right: ReadonlyArray<R>, window: Window<Computation.KeyOf<KeyColumns>>) => Iterable<Out>
    >
  },
): Computation.Computation<never, never, LeftId | RightId, OutId | NoInfer<LateLeftId | LateRightId>> => {
  const { left, right, output, key, state, path, start, join } = options
  const late = options.late === "drop" ? undefined : options.late
  const size = secondsOf(`The window size of "${id}"`, options.size)
  requireFunctions(id, { join })
  const startingAt = (from: UnixTime.UnixTime, time: UnixTime.UnixTime): Span | undefined =>
    time >= from && time < from + size ? { start: from, end: UnixTime.make(from + size) } : undefined
  const [leftRows, rightRows] = [rowList(id, left), rowList(id, right)]
  const lateStreams = new Map<string, FlowStream>()
  if (late?.left) lateStreams.set(left.id, late.left)
  if (late?.right) lateStreams.set(right.id, late.right)
  return makeWindowed(id, {
    inputs: [left, right],
    output,
    key,
    state,
    path,
    columns: { left_rows: leftRows.column, right_rows: rightRows.column },
    late: lateStreams,
    drops: options.late === "drop",
    spanOf: ({ payload, eventTime }) =>
      start ? startingAt(start(payload as L | R), eventTime) : tumblingSpan(eventTime, size),
    add: ({ left_rows, right_rows }, { streamId, payload }) =>
      streamId === left.id
        ? { left_rows: leftRows.append(left_rows, payload), right_rows }
        : { left_rows, right_rows: rightRows.append(right_rows, payload) },
    emit: ({ left_rows, right_rows }, window) =>
      join(leftRows.read(left_rows) as Array<L>, rightRows.read(right_rows) as Array<R>, window as never),
  })
}

/** Joins each row with its key's row of a read-only state. It needs a `key`, or in a config that state's joiner. */
export const lookup = <In, Found, Out, InId extends string = string, OutId extends string = string>(
  id: string,
  options: {
    readonly input: FlowStream<InId, In>
    readonly output: FlowStream<OutId, Out>
    readonly table: StateDescriptors.Joined<string, Found>
    /** The columns of the input by which to look a row up. They are the key of the table. */
    readonly key?: Column.Columns
    /** `undefined` drops the row. */
    readonly enrich: NoInfer<(row: In, found: Found) => Out | undefined>
    /** For a key that the table lacks. By default the row is dropped. */
    readonly orElse?: NoInfer<(row: In) => Out | undefined>
  } & Omit<Computation.JoinedTable, "joinOn">,
): Computation.Computation<never, never, InId, OutId> => {
  const { input, output, table, key, enrich, orElse, path, cluster, cache, cacheMisses, computation } = options
  requireFunctions(id, { enrich })
  return Computation.make(id, {
    inputs: [input as FlowStream],
    outputs: [output as FlowStream],
    states: [table],
    key: key as Column.Columns,
    tables: { [table.name]: { path, cluster, cache, cacheMisses, computation } },
    onMessage: plainHandler((services, message: Message<string, unknown, unknown>) => {
      const found = runNow(runNow(services.getState(table, message)).get)
      const row = message.payload as In
      const result = Option.isSome(found) ? enrich(row, found.value) : orElse?.(row)
      if (result !== undefined) runNow(services.addMessage(output as FlowStream, result))
    }),
  }) as Computation.Computation<never, never, InId, OutId>
}
