// What the server sends to the page. Both sides compile this file, so it holds types alone.
import type { Graph } from "../graph/Graph.ts"

export type Phase = "starting" | "running" | "complete" | "open" | "stopped" | "failed"

/** One point of the plots. */
export interface Sample {
  /** Wall-clock milliseconds. */
  readonly at: number
  readonly rowsPerSecond: number
  /** `null` if nothing was committed since the sample before. */
  readonly commitMillis: number | null
  /** Of the stream that is furthest behind. */
  readonly lagSeconds: number | null
}

export interface Size {
  readonly count: number
  readonly atLeast: boolean
}

/** The figures of one node of the graph. */
export interface Activity {
  readonly perSecond?: number | undefined
  /** Its rows or timers. */
  readonly size?: Size | null | undefined
  /** Shown in place of the node's own detail. */
  readonly detail?: string | undefined
  /** Whether the node lies between an input that holds back some timers and those timers. */
  readonly holds: boolean
}

export interface Input {
  readonly name: string
  readonly computation: string
  readonly state: string
  /** Unix seconds. */
  readonly watermark: number | null
  readonly unread: { readonly count: number; readonly unit: string } | null
  readonly holds: boolean
}

/** Each event of `api/live`. */
export interface Live {
  readonly pipeline: string
  readonly store: string | null
  readonly phase: Phase
  readonly graph: Graph
  /** By the node's id. */
  readonly activity: Readonly<Record<string, Activity | undefined>>
  readonly samples: ReadonlyArray<Sample>
  readonly totals: Readonly<Record<"rowsRead" | "commits" | "timersFired" | "lateMessages" | "deadLettered", number>>
  /** For each timer stream, a few sentences, and the name in them of the input that holds it. */
  readonly timers: ReadonlyArray<{ readonly explanation: string; readonly holder: string | null }>
  /** Those that are furthest behind, of `inputCount`. */
  readonly inputs: ReadonlyArray<Input>
  readonly inputCount: number
  readonly tables: ReadonlyArray<{ readonly path: string; readonly size: Size | null }>
}

export interface Column {
  readonly name: string
  readonly type: string
  /** In a table with many rows for a key, the `position` columns tell those rows apart. */
  readonly role: "computed" | "key" | "position" | "value"
}

/** A value as text, so that no digit is lost on the way. */
export interface Value {
  readonly kind: "string" | "number" | "null" | "other"
  readonly text: string
  /** How many characters were cut off its end. */
  readonly omitted: number
}

/** The answer of `api/rows`. */
export interface Rows {
  readonly columns: ReadonlyArray<Column>
  readonly rows: ReadonlyArray<ReadonlyArray<Value>>
  /** The `after` that gives the next page, if there is one. */
  readonly next: string | null
}
