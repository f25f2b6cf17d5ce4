/** For Weir's own packages. Anything here may change in any release. */
export * as Batch from "./unstable/Batch.ts"
export * as EventTime from "./unstable/EventTime.ts"
export * as KeyMap from "./unstable/KeyMap.ts"
export * as Names from "./unstable/Names.ts"
export * as Plan from "./unstable/Plan.ts"
export * as PlanChecks from "./unstable/PlanChecks.ts"
export * as RowCodec from "./unstable/RowCodec.ts"
export * as StateCodec from "./unstable/StateCodec.ts"
