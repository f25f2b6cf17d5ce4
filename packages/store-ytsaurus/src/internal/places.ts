// A node of some cluster: how its path is written, what messages call it, and what kind of node it is.
import { Yson } from "@weir/yson"
import type { YtError } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import type { Cluster } from "./Clusters.ts"
import { ifPresent } from "./failures.ts"

export interface Place {
  readonly cluster: Cluster
  readonly path: string
}

/** Unescaped, some characters would name an attribute, a range or some columns of a table. */
export const isNodePath = (path: string): boolean => /^\/(\/(\\.|[^\\/@&*[{])+)+$/s.test(path)

/** A name in a path, with the characters that mean something there escaped. */
export const escapeName = (name: string): string => name.replaceAll(/[\\/@&*[{]/g, "\\$&")

export const clusterLabel = (cluster: Cluster): string => cluster.name ?? cluster.proxy

export const labelOf = ({ cluster, path }: Place): string => `${path} on ${clusterLabel(cluster)}`

/** Gives `undefined` for a node that is not there. */
export const attributesOf = (
  { cluster, path }: Place,
  attributes: ReadonlyArray<string>,
): Effect.Effect<Yson.Dictionary | undefined, YtError> =>
  Effect.map(ifPresent(cluster.cypress.get(`${path}/@`, { attributes })), (found) =>
    found === undefined ? undefined : (Yson.withoutAttributes(found) as Yson.Dictionary),
  )

/** For messages and for checks. `attributes` needs `type`, `dynamic` and `sorted`. */
export const kindOf = (attributes: Yson.Dictionary): string => {
  if (!attributes.has("dynamic")) return String(attributes.get("type"))
  if (attributes.get("dynamic") !== true) return "static table"
  return attributes.get("sorted") === true ? "sorted dynamic table" : "queue"
}
