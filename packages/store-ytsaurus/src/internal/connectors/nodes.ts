// Finds out what stands at a path.
import { TableSchema } from "@weir/core"
import type { Store } from "@weir/runtime"
import { Yson } from "@weir/yson"
import type { YtError } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { Cluster } from "../Clusters.ts"
import { ifPresent } from "../failures.ts"
import { type Fault, unfit, type Unfit } from "./faults.ts"

export interface Place {
  readonly cluster: Cluster
  readonly path: string
}

export interface DynamicTable extends Place {
  /** What messages call it, such as `the queue //home/events on main`. */
  readonly label: string
  readonly schema: TableSchema.TableSchema
  readonly attributes: Yson.Dictionary
}

export const clusterLabel = (cluster: Cluster): string => cluster.name ?? cluster.proxy

export const labelOf = ({ cluster, path }: Place): string => `${path} on ${clusterLabel(cluster)}`

/** Why a synchronous sink cannot write to a place. */
export const notInCommit = (className: string, place: Place, store: Store.Service): string =>
  `${className} writes in the store's commit, but ${place.path} is on ${clusterLabel(place.cluster)} and the store, ${store.name}, is not.`

export const sentence = (text: string): string => text[0].toUpperCase() + text.slice(1)

/** Gives `undefined` for a node that is not there. */
export const attributesOf = (
  { cluster, path }: Place,
  attributes: ReadonlyArray<string>,
): Effect.Effect<Yson.Dictionary | undefined, YtError> =>
  Effect.map(ifPresent(cluster.cypress.get(`${path}/@`, { attributes })), (found) =>
    found === undefined ? undefined : (Yson.withoutAttributes(found) as Yson.Dictionary),
  )

export const schemaIn = (attributes: Yson.Dictionary, label: string): Effect.Effect<TableSchema.TableSchema, Unfit> =>
  Result.match(TableSchema.fromYson(attributes.get("schema") ?? null), {
    onSuccess: Effect.succeed,
    onFailure: ([problem]) => unfit(`The schema of ${label} cannot be read: ${problem.message}`),
  })

export const kindOf = (attributes: Yson.Dictionary): string => {
  if (!attributes.has("dynamic")) return String(attributes.get("type"))
  if (attributes.get("dynamic") !== true) return "static table"
  return attributes.get("sorted") === true ? "sorted dynamic table" : "queue"
}

const DESCRIBED = ["id", "path", "type", "dynamic", "sorted", "tablet_state", "schema"]

/** Refuses a node that is missing, of another kind, or not mounted. */
export const openDynamic: (
  place: Place,
  role: "queue" | "consumer" | "producer" | "table",
) => Effect.Effect<DynamicTable, Fault> = Effect.fnUntraced(function* (place, role) {
  const label = `the ${role} ${labelOf(place)}`
  const attributes = yield* attributesOf(place, DESCRIBED)
  if (attributes === undefined) return yield* unfit(`${sentence(label)} does not exist.`)
  const kind = kindOf(attributes)
  if (kind !== (role === "queue" ? "queue" : "sorted dynamic table")) {
    return yield* unfit(`${labelOf(place)} is a ${kind}, not a ${role === "table" ? "sorted dynamic table" : role}.`)
  }
  if (attributes.get("tablet_state") === "unmounted") {
    return yield* unfit(`${sentence(label)} is not mounted. Mount it with "yt mount-table".`)
  }
  return { ...place, label, attributes, schema: yield* schemaIn(attributes, label) }
})
