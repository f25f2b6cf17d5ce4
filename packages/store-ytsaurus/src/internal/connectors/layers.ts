import * as Layer from "effect/Layer"
import type { Clusters } from "../Clusters.ts"

export const connectorLayers = (_clusters: Clusters): Layer.Layer<never> => Layer.empty
