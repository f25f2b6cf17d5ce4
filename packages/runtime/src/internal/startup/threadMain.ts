// What a `HandlerThread` runs. The pipeline's module comes first, since it may set up how later modules are loaded.
import { type MessagePort, workerData } from "node:worker_threads"
import type { Pipeline } from "@weir/core"
import type { ThreadData } from "../threads/protocol.ts"

const [data, port] = workerData as [ThreadData, MessagePort]
// Effect's errors lose their text on the way to the main thread, and a plain one does not.
process.on("uncaughtException", (error: unknown) => {
  // The pipeline's code may have a listener of its own, which then decides.
  if (process.listenerCount("uncaughtException") > 1) return
  throw error instanceof Error ? Object.assign(new Error(error.message), { stack: error.stack }) : error
})
const exported = (await import(data.module)) as Record<string, Pipeline.Pipeline<unknown, never, unknown>>
const { serveJobs } = await import("./serveJobs.ts")

await serveJobs(exported[data.exportName], data, port)
// The pipeline's code may have left a timer or a socket open. In a thread, this ends only that thread.
process.exit()
