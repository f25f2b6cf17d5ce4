export { InputError, OutputError, StoreError, type StoreErrorReason } from "./Errors.ts"
export * as Sink from "./Sink.ts"
export * as Source from "./Source.ts"
export * as Store from "./Store.ts"
