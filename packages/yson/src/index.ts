export * as ByteString from "./ByteString.ts"
export * as Yson from "./Yson.ts"
export { YsonError } from "./YsonError.ts"
export * as YsonRows from "./YsonRows.ts"
