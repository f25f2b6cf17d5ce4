export { HandlerTimeout, IllegalArgument, IllegalState, UnsupportedOperation } from "./Errors.ts"
export type { Keyed, Message, Timer, Visit } from "./Input.ts"
export type {
  InternalStateAccessor,
  ListAccessor,
  MapAccessor,
  Range,
  ReadOnlyStateAccessor,
  StateAccessor,
} from "./StateAccessor.ts"
export * as Aggregate from "./Aggregate.ts"
export * as Cell from "./Cell.ts"
export * as Column from "./Column.ts"
export * as Computation from "./Computation.ts"
export * as DataStream from "./DataStream.ts"
export * as ExpiringState from "./ExpiringState.ts"
export * as FailurePolicy from "./FailurePolicy.ts"
export * as FarmHash from "./FarmHash.ts"
export * as FlowStreams from "./FlowStreams.ts"
export * as Joins from "./Joins.ts"
export * as Key from "./Key.ts"
export * as Limits from "./Limits.ts"
export * as LogicalType from "./LogicalType.ts"
export * as OutputCollector from "./OutputCollector.ts"
export * as Parameters from "./Parameters.ts"
export * as Payload from "./Payload.ts"
export * as Pipeline from "./Pipeline.ts"
export * as Resource from "./Resource.ts"
export * as RuntimeContext from "./RuntimeContext.ts"
export * as StateDescriptors from "./StateDescriptors.ts"
export * as TableSchema from "./TableSchema.ts"
export * as UnixTime from "./UnixTime.ts"
export * as Windows from "./Windows.ts"
