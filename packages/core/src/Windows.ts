/**
 * Computations that fold each key's messages over windows of event time. Each needs a `key`. A config gives it a
 * `group_by_schema` instead, with a manager for its state and one event-time timer stream.
 */
import type * as Duration from "effect/Duration"
import type * as Column from "./Column.ts"
import type { Computation, KeyOf } from "./Computation.ts"
import type { FlowStream } from "./FlowStreams.ts"
import type { Message } from "./Input.ts"
import type { ExternalName, StateColumns } from "./StateDescriptors.ts"
import * as UnixTime from "./UnixTime.ts"
import { secondsOf } from "./internal/durations.ts"
import { requireFunctions, tumblingSpan, windowed, type Windowing } from "./internal/windowing.ts"
import type { Span } from "./internal/windowState.ts"

/** It holds the event times from `start` up to, but without, `end`. */
export interface Window<out K> extends Span {
  readonly key: K
}

/** What `tumbling` and `session` share: `add` folds each message into a window, and `emit` closes it. */
export interface Options<
  In,
  Out,
  Name extends string,
  C extends StateColumns,
  KeyColumns,
  InId extends string = string,
  OutId extends string = string,
  LateId extends string = string,
> {
  readonly input: FlowStream<InId, In>
  readonly output: FlowStream<OutId, Out>
  /** Where late rows go. Without it they become dead letters. */
  readonly late?: FlowStream<LateId, NoInfer<In>>
  /** The columns of the input that windows are kept by. */
  readonly key?: KeyColumns
  /** The name of the external state that holds the open windows. */
  readonly state: ExternalName<Name>
  /** The table of that state. By default `//PIPELINE/STATE`. */
  readonly path?: string
  /** What a window has gathered. It starts as nulls and column defaults. */
  readonly columns: C
  readonly add: NoInfer<(value: Column.Row<C>, message: Message<string, In, KeyOf<KeyColumns>>) => Column.Row<C>>
  /** The row for a window that has closed, if any. Its event time is the window's last second. */
  readonly emit: NoInfer<(value: Column.Row<C>, window: Window<KeyOf<KeyColumns>>) => Out | undefined>
}

const make = (
  id: string,
  { input, output, late, key, state, path, columns, add, emit }: Options<any, any, any, any, any>,
  spans: Pick<Windowing, "spanOf" | "merge">,
): Computation<never, never, never, never> => {
  requireFunctions(id, { add, emit })
  return windowed(id, {
    inputs: [input],
    output,
    key,
    state,
    path,
    columns,
    late: new Map(late && [[input.id, late]]),
    add: (value, message) => add(value, message as never),
    emit: (value, window) => {
      const row = emit(value, window as never)
      return row === undefined ? [] : [row]
    },
    ...spans,
  })
}

/** Windows of one size that follow each other, counted from 1970. A row is late once its window has closed. */
export const tumbling = <
  In,
  Out,
  const Name extends string,
  C extends StateColumns,
  KeyColumns extends Column.Columns | undefined = undefined,
  InId extends string = string,
  OutId extends string = string,
  LateId extends string = never,
>(
  id: string,
  options: Options<In, Out, Name, C, KeyColumns, InId, OutId, LateId> & { readonly size: Duration.Input },
): Computation<never, never, InId, OutId | NoInfer<LateId>> => {
  const size = secondsOf(`The window size of "${id}"`, options.size)
  return make(id, options, { spanOf: (message) => tumblingSpan(message.eventTime, size) })
}

/** A session ends `gap` after its last row. A row is late once it is behind the watermark. */
export const session = <
  In,
  Out,
  const Name extends string,
  C extends StateColumns,
  KeyColumns extends Column.Columns | undefined = undefined,
  InId extends string = string,
  OutId extends string = string,
  LateId extends string = never,
>(
  id: string,
  options: Options<In, Out, Name, C, KeyColumns, InId, OutId, LateId> & {
    readonly gap: Duration.Input
    /** Joins two sessions, when a row that is out of order fills the gap between them. */
    readonly merge: NoInfer<(earlier: Column.Row<C>, later: Column.Row<C>) => Column.Row<C>>
  },
): Computation<never, never, InId, OutId | NoInfer<LateId>> => {
  const gap = secondsOf(`The session gap of "${id}"`, options.gap)
  requireFunctions(id, { merge: options.merge })
  return make(id, options, {
    spanOf: ({ eventTime }) => ({ start: eventTime, end: UnixTime.make(eventTime + gap) }),
    merge: options.merge as Windowing["merge"],
  })
}
