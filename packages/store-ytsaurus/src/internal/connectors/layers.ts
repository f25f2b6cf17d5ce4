import { Connector } from "@weir/runtime"
import * as Layer from "effect/Layer"
import type { Clusters } from "../Clusters.ts"
import { asyncQueueSink, syncQueueSink } from "./queue/sinks.ts"
import { queueSource } from "./queue/source.ts"
import { asyncSortedSink, syncSortedSink } from "./sortedSinks.ts"
import { staticTableSource } from "./static/source.ts"

const FLOW = "NYT::NFlow::"

export const connectorLayers = (clusters: Clusters): Layer.Layer<never> =>
  Layer.mergeAll(
    Connector.layerSource(`${FLOW}TQueueSource`, queueSource(clusters)),
    Connector.layerSource(`${FLOW}NStaticTableConnector::TSource`, staticTableSource(clusters)),
    Connector.layerSink(`${FLOW}TSyncQueueSink`, syncQueueSink(clusters)),
    Connector.layerSink(`${FLOW}TAsyncQueueSink`, asyncQueueSink(clusters)),
    Connector.layerSink(`${FLOW}NSortedDynamicTable::TSyncSink`, syncSortedSink(clusters)),
    Connector.layerSink(`${FLOW}NSortedDynamicTable::TAsyncSink`, asyncSortedSink(clusters)),
  )
