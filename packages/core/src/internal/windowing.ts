// The one mechanism under tumbling windows, sessions and windowed joins: a row of state for each key, and a timer at the
// end of each window. It uses only what a Flow cluster offers too.
import type * as Column from "../Column.ts"
import * as Computation from "../Computation.ts"
import type { FlowStream } from "../FlowStreams.ts"
import type { Keyed, Message, Timer } from "../Input.ts"
import type * as StateDescriptors from "../StateDescriptors.ts"
import * as UnixTime from "../UnixTime.ts"
import type { Call } from "./batch/Call.ts"
import type { SetAside } from "./batch/data.ts"
import { runNow } from "./batch/effects.ts"
import { refuse } from "./failures.ts"
import { plainHandler, type Services } from "./plainHandler.ts"
import { layoutOf, type Span, spanning, type Value, valueOf, type Window, windowOf } from "./windowState.ts"

type AnyMessage = Message<string, unknown, unknown>

export interface Windowing {
  readonly inputs: ReadonlyArray<FlowStream>
  readonly output: FlowStream
  readonly key: Column.Columns | undefined
  readonly state: string
  readonly path: string | undefined
  readonly columns: StateDescriptors.StateColumns
  /** For each input stream that has one, where its late rows go. */
  readonly late: ReadonlyMap<string, FlowStream>
  /** Whether the other late rows are dropped, and do not become dead letters. */
  readonly drops?: boolean | undefined
  /** `undefined` for a message that lies outside its own window. */
  readonly spanOf: (message: AnyMessage) => Span | undefined
  readonly add: (value: Value, message: AnyMessage) => Value
  /** Set where windows that overlap become one. Otherwise only those with one end do. */
  readonly merge?: ((earlier: Value, later: Value) => Value) | undefined
  readonly emit: (value: Value, window: Span & { readonly key: unknown }) => Iterable<unknown>
}

const WINDOW_CLOSED = "The row is late: its window has closed."
const BEHIND_WATERMARK = "The row is late: it is behind the watermark."
const OUTSIDE_WINDOW: SetAside = { reason: "The row's event time lies outside the window that `start` gives it." }

const nothing = (): undefined => undefined

/** The caller knows the ids of the streams, so the result leaves them open. */
export const windowed = (id: string, windowing: Windowing): Computation.Computation<never, never, never, never> => {
  const { inputs, output, columns, late, spanOf, add, merge, emit } = windowing
  const states = layoutOf(windowing.state, columns)
  const inputIds = inputs.map((stream) => stream.id)
  const empty = (): Value =>
    Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column.decode(null)]))
  const joins = (window: Window, { start, end }: Span): boolean =>
    merge === undefined ? window.window_end === end : window.window_start < end && start < window.window_end

  const readAll = (context: Services, input: Keyed): Array<Window> => {
    const latest = runNow(runNow(context.getState(states.latest, input)).getOrDefault)
    const { earlier_windows } = runNow(runNow(context.getState(states.earlier, input)).getOrDefault)
    return latest.window_end === null ? [] : [...(earlier_windows ?? []), latest]
  }

  const writeAll = (context: Services, input: Keyed, windows: ReadonlyArray<Window>): void => {
    const latest = runNow(context.getState(states.latest, input))
    if (windows.length === 0) return runNow(latest.clear)
    runNow(latest.set(windows[windows.length - 1]))
    const earlier = runNow(context.getState(states.earlier, input))
    runNow(earlier.set({ earlier_windows: windows.length > 1 ? windows.slice(0, -1) : null }))
  }

  const whyLate = ({ inputWatermarkMillis }: Call, message: AnyMessage, span: Span): SetAside | undefined => {
    // A fixed window takes messages until it closes. A session cannot, as one before it may have closed.
    const closesAt = merge === undefined ? span.end : UnixTime.make(message.eventTime + 1)
    const behindMillis = inputWatermarkMillis - (closesAt * 1000 - 1)
    if (behindMillis <= 0) return undefined
    return { reason: merge === undefined ? WINDOW_CLOSED : BEHIND_WATERMARK, behindMillis }
  }

  const addToAny = (services: Services, message: AnyMessage, span: Span): void => {
    const windows = readAll(services, message)
    const joined = windows.filter((window) => joins(window, span))
    const value = joined.length === 0 ? empty() : joined.map(valueOf).reduce((left, right) => merge!(left, right))
    const all = [
      ...windows.filter((window) => !joins(window, span)),
      windowOf(add(value, message), spanning(span, joined)),
    ]
    all.sort((left, right) => left.window_end - right.window_end)
    writeAll(services, message, all)
  }

  const gather = (services: Services, message: AnyMessage, span: Span): void => {
    const state = runNow(services.getState(states.latest, message))
    const latest = runNow(state.getOrElse(nothing))
    if (latest === undefined) runNow(state.set(windowOf(add(empty(), message), span)))
    else if (joins(latest, span) && (merge === undefined || span.start >= latest.window_start)) {
      const { window_start: start, window_end: end } = latest
      runNow(state.set(windowOf(add(valueOf(latest), message), { start, end: span.end > end ? span.end : end })))
      // An open window has its timer.
      if (span.end <= end) return
    } else addToAny(services, message, span)
    runNow(services.addTimer({ trigger: span.end, eventTime: UnixTime.make(span.end - 1) }))
  }

  const onMessage = plainHandler((services, message: AnyMessage) => {
    const span = spanOf(message)
    const refusal = span === undefined ? OUTSIDE_WINDOW : whyLate(services as Call, message, span)
    if (refusal === undefined) return gather(services, message, span!)
    const stream = late.get(message.streamId)
    if (stream !== undefined) runNow(services.addMessage(stream, message.payload))
    else if (!windowing.drops) (services as Call).setAside(refusal)
  })

  const onTimer = plainHandler((services, timer: Timer<unknown>) => {
    const windows = readAll(services, timer)
    const closed = windows.filter((window) => window.window_end <= timer.trigger)
    if (closed.length === 0) return
    for (const window of closed) {
      for (const row of emit(valueOf(window), { key: timer.key, start: window.window_start, end: window.window_end })) {
        runNow(services.addMessage(output, row))
      }
    }
    writeAll(services, timer, windows.slice(closed.length))
  })

  const parts = {
    inputs,
    outputs: [output, ...new Set(late.values())],
    states: [states.whole],
    key: windowing.key,
    tables: { [windowing.state]: windowing.path },
  }
  const computation = Computation.make(id, { ...parts, onMessage, onTimer })
  const timerNeeds = [{ timeType: "event_time", watches: inputIds }] as const
  const setsRowsAside = !windowing.drops && inputIds.some((streamId) => !late.has(streamId))
  return { ...(computation as Computation.Computation<never, never, never, never>), timerNeeds, setsRowsAside }
}

export const requireFunctions = (id: string, given: Readonly<Record<string, unknown>>): void => {
  for (const [name, value] of Object.entries(given)) {
    if (typeof value !== "function") refuse(`Computation "${id}" needs the function \`${name}\``)
  }
}

export const tumblingSpan = (time: UnixTime.UnixTime, seconds: number): Span => {
  const start = UnixTime.make(time - (time % seconds))
  return { start, end: UnixTime.make(start + seconds) }
}
