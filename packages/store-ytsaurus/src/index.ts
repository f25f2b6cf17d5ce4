export * as YtStore from "./YtStore.ts"
