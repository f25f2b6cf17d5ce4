// What a parent and its children tell each other.
import type { Snapshots } from "./monitoring.ts"

/** The environment variable that holds a child's `ChildSettings`, as JSON. */
export const CHILD_VARIABLE = "WEIR_COMPANION_CHILD"

export interface ChildSettings {
  readonly parentPid: number
  readonly host: string
  readonly port: number
}

export const ASK_METRICS = "weir:metrics"

/** User code can send on the same channel, hence the tag's name. */
export type Report =
  | { readonly weir: "serving" }
  | { readonly weir: "failed"; readonly message: string }
  | { readonly weir: "metrics"; readonly snapshots: Snapshots }
