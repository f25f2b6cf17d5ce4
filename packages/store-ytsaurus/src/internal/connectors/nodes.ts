// Opens the tables that connectors use, and says what is wrong with one that cannot be used.
import { TableSchema } from "@weir/core"
import type { Store } from "@weir/runtime"
import type { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { attributesOf, clusterLabel, kindOf, labelOf, type Place } from "../places.ts"
import { type Fault, mismatch, type Mismatch } from "./faults.ts"

export interface DynamicTable extends Place {
  /** What messages call it, such as `the queue //home/events on main`. */
  readonly label: string
  readonly schema: TableSchema.TableSchema
  readonly attributes: Yson.Dictionary
}

/** Why a synchronous sink cannot write to a place. */
export const notInCommit = (className: string, place: Place, store: Store.Service): string =>
  `${className} writes in the store's commit, but ${place.path} is on ${clusterLabel(place.cluster)} and the store, ${store.name}, is not.`

export const capitalized = (text: string): string => text[0].toUpperCase() + text.slice(1)

export const schemaIn = (
  attributes: Yson.Dictionary,
  label: string,
): Effect.Effect<TableSchema.TableSchema, Mismatch> =>
  Result.match(TableSchema.fromYson(attributes.get("schema") ?? null), {
    onSuccess: Effect.succeed,
    onFailure: ([problem]) => mismatch(`The schema of ${label} cannot be read: ${problem.message}`),
  })

const DESCRIBED = ["id", "path", "type", "dynamic", "sorted", "tablet_state", "schema"]

/** Refuses a node that is missing, of another kind, or not mounted. */
export const openDynamic: (
  place: Place,
  role: "queue" | "consumer" | "producer" | "table",
) => Effect.Effect<DynamicTable, Fault> = Effect.fnUntraced(function* (place, role) {
  const label = `the ${role} ${labelOf(place)}`
  const attributes = yield* attributesOf(place, DESCRIBED)
  if (attributes === undefined) return yield* mismatch(`${capitalized(label)} does not exist.`)
  const kind = kindOf(attributes)
  if (kind !== (role === "queue" ? "queue" : "sorted dynamic table")) {
    return yield* mismatch(`${labelOf(place)} is a ${kind}, not a ${role === "table" ? "sorted dynamic table" : role}.`)
  }
  if (attributes.get("tablet_state") === "unmounted") {
    return yield* mismatch(`${capitalized(label)} is not mounted. Mount it with "yt mount-table".`)
  }
  return { ...place, label, attributes, schema: yield* schemaIn(attributes, label) }
})
