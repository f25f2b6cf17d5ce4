// How a key's open windows lie in its row of state.
import * as Column from "../Column.ts"
import * as StateDescriptors from "../StateDescriptors.ts"
import type * as UnixTime from "../UnixTime.ts"
import { refuse } from "./failures.ts"

/** The half-open span of event time that a window covers. */
export interface Span {
  readonly start: UnixTime.UnixTime
  readonly end: UnixTime.UnixTime
}

export type Value = Readonly<Record<string, unknown>>

export type Window = Value & { readonly window_start: UnixTime.UnixTime; readonly window_end: UnixTime.UnixTime }

const SPAN = { window_start: Column.UnixTime, window_end: Column.UnixTime }

/** One state, whole and in the two parts that are read apart. */
interface Layout {
  readonly whole: StateDescriptors.External
  readonly latest: StateDescriptors.External<string, Window>
  readonly earlier: StateDescriptors.External<string, { readonly earlier_windows: ReadonlyArray<Window> | null }>
}

/**
 * The latest window is in plain columns, which are quick and readable. Earlier ones that are still open, because the
 * watermark is behind, are in a list that most messages never touch.
 */
export const layoutOf = (state: string, columns: StateDescriptors.StateColumns): Layout => {
  const taken = [...Object.keys(SPAN), "earlier_windows"].find((name) => Object.hasOwn(columns, name))
  if (taken !== undefined) refuse(`State "${state}" keeps its windows in "${taken}"; rename that column`)
  const window = { ...SPAN, ...columns }
  const earlier = { earlier_windows: Column.List(Column.Struct(window).required) }
  return {
    whole: StateDescriptors.external(state, { ...window, ...earlier }),
    latest: StateDescriptors.external(state, window) as Layout["latest"],
    earlier: StateDescriptors.external(state, earlier) as Layout["earlier"],
  }
}

/** A rest pattern, or adding fields to a spread copy, would take longer than all else that a message needs. */
const copyValue = (from: Value, into: Record<string, unknown>): Value => {
  for (const name in from) if (name !== "window_start" && name !== "window_end") into[name] = from[name]
  return into
}

export const valueOf = (window: Window): Value => copyValue(window, {})

export const windowOf = (value: Value, { start, end }: Span): Window =>
  copyValue(value, { window_start: start, window_end: end }) as Window

export const spanning = (span: Span, windows: ReadonlyArray<Window>): Span => ({
  start: Math.min(span.start, ...windows.map((window) => window.window_start)) as UnixTime.UnixTime,
  end: Math.max(span.end, ...windows.map((window) => window.window_end)) as UnixTime.UnixTime,
})
