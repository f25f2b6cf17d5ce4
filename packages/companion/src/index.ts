export { CompanionError } from "./CompanionError.ts"
export * as Companion from "./Companion.ts"
export * as Launcher from "./Launcher.ts"
