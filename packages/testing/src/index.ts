export * as StoreConformance from "./StoreConformance.ts"
export * as TestBatch from "./TestBatch.ts"
export * as TestPipeline from "./TestPipeline.ts"
export * as YtStandIn from "./YtStandIn.ts"
