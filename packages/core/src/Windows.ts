/**
 * Computations that fold each key's messages over windows of event time. In the spec each needs a `group_by_schema`, a
 * manager for its state, and one event-time timer stream.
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
export interface Options<In, Out, Name extends string, C extends StateColumns, KeyColumns> {
  readonly input: FlowStream<string, In>
  readonly output: FlowStream<string, Out>
  /** Where late rows go. Without it they are dropped. The report's `lateMessages` counts all rows behind the watermark. */
  readonly late?: FlowStream<string, NoInfer<In>>
  /** Columns of `group_by_schema`, to have the key typed. */
  readonly key?: KeyColumns
  /** The name of the external state that holds the open windows. */
  readonly state: ExternalName<Name>
  /** What a window has gathered. It starts as nulls and column defaults. */
  readonly columns: C
  readonly add: NoInfer<(value: Column.Row<C>, message: Message<string, In, KeyOf<KeyColumns>>) => Column.Row<C>>
  /** The row for a window that has closed, if any. Its event time is the window's last second. */
  readonly emit: NoInfer<(value: Column.Row<C>, window: Window<KeyOf<KeyColumns>>) => Out | undefined>
}

const make = (
  id: string,
  { input, output, late, key, state, columns, add, emit }: Options<any, any, any, any, any>,
  spans: Pick<Windowing, "spanOf" | "merge">,
): Computation => {
  requireFunctions(id, { add, emit })
  return windowed(id, {
    inputs: [input],
    output,
    key,
    state,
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
>(
  id: string,
  options: Options<In, Out, Name, C, KeyColumns> & { readonly size: Duration.Input },
): Computation => {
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
>(
  id: string,
  options: Options<In, Out, Name, C, KeyColumns> & {
    readonly gap: Duration.Input
    /** Joins two sessions, when a row that is out of order fills the gap between them. */
    readonly merge: NoInfer<(earlier: Column.Row<C>, later: Column.Row<C>) => Column.Row<C>>
  },
): Computation => {
  const gap = secondsOf(`The session gap of "${id}"`, options.gap)
  requireFunctions(id, { merge: options.merge })
  return make(id, options, {
    spanOf: ({ eventTime }) => ({ start: eventTime, end: UnixTime.make(eventTime + gap) }),
    merge: options.merge as Windowing["merge"],
  })
}
