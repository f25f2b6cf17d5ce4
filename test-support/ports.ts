// These live in the benchmark, which is compiled and so cannot import from this folder.
export { freePort, isListening } from "../apps/bench/src/ports.ts"
