/** State in YTsaurus dynamic tables, and the connectors to its queues and tables. */
import { Store, type StoreError } from "@weir/runtime"
import type { YtHttp } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { Clusters } from "./internal/Clusters.ts"
import { connectorLayers } from "./internal/connectors/layers.ts"
import { makeService } from "./internal/service.ts"

/** The inherited fields are for the cluster of every path that names none. */
export interface ClusterOptions extends YtHttp.Options {
  /**
   * How to reach each other cluster that a spec's paths name, as in `<cluster=name>//path`. Those in the variable
   * `YT_PROXY_URL_ALIASING_CONFIG` are known too. Any further name is refused, so a spec cannot send the token elsewhere.
   */
  readonly clusters?: Readonly<Record<string, YtHttp.Options>> | undefined
}

/** The store's commits go to the cluster at `proxy`. State tables on any other are only read. */
export interface Options extends ClusterOptions {
  /** The directory of Weir's own tables: checkpoints, timers, logs and internal state. The default is `//home/weir`. */
  readonly home?: string | undefined
  /** The cluster's `max_rows_per_transaction`. The default is 100,000. */
  readonly rowsPerTransaction?: number | undefined
}

/** Connects, and fails at once if the proxy is out of reach, the token is wrong, or a newer release made `home`. */
export const make = (options: Options = {}): Effect.Effect<Store.Service, StoreError, Scope.Scope> =>
  Effect.flatMap(Clusters.open(options), (clusters) => makeService(clusters, options))

/** The store, and the sources and sinks that the spec declares on YTsaurus. */
export const layer = (options: Options = {}): Layer.Layer<Store.Store, StoreError> =>
  Layer.unwrap(
    Effect.map(Clusters.open(options), (clusters) =>
      Layer.merge(Layer.effect(Store.Store, makeService(clusters, options)), connectorLayers(clusters)),
    ),
  )

/** The sources and sinks alone, for a pipeline whose state is in another store. */
export const layerConnectors = (options: ClusterOptions = {}): Layer.Layer<never, StoreError> =>
  Layer.unwrap(Effect.map(Clusters.open(options), connectorLayers))
