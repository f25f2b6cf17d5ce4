// What a `HandlerThread` runs. The pipeline's module comes first, since it may set up how later modules are loaded.
import { type MessagePort, workerData } from "node:worker_threads"
import type { Pipeline } from "@weir/core"
import type { ThreadData } from "../threads/protocol.ts"

const [data, port] = workerData as [ThreadData, MessagePort]
const exported = (await import(data.module)) as Record<string, Pipeline.Pipeline<unknown, never, unknown>>
const { serveJobs } = await import("./serveJobs.ts")

await serveJobs(exported[data.exportName], data, port)
// The pipeline's code may have left a timer or a socket open. In a thread, this ends only that thread.
process.exit()
