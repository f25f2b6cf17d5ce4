// What a `WriterThread` runs. To start fast and stay small, it and its imports load single modules of Weir's
// packages, never an index.
import { parentPort, workerData } from "node:worker_threads"
import { Failure, failure } from "./failures.ts"
import { areHeld, type Locks, type OpenFile } from "./locks.ts"
import { fitLogTo, reopenStore } from "./open.ts"
import { type Script, ScriptRunner } from "./Script.ts"

export type Request =
  /** The reply is the `data_version`, or `null` if it cannot be read now. */
  | { readonly kind: "version" }
  /** The reply is whether the script was committed. It is not, unless the `data_version` is still `version`. */
  | { readonly kind: "commit"; readonly version: number; readonly script: Script; readonly locks: Locks | undefined }
  | { readonly kind: "close" }

export interface ThreadData {
  readonly file: OpenFile
  /** Shared with the main thread: 1 from when it sends a request until the thread has left the driver again. */
  readonly busy: Int32Array
}

const port = parentPort!
const { file, busy } = workerData as ThreadData

const becomeIdle = (): void => {
  Atomics.store(busy, 0, 0)
  Atomics.notify(busy, 0)
}

process.on("exit", becomeIdle)

const connection = reopenStore(file)
const runner = new ScriptRunner(connection, { interleave: true })

const readVersion = (): number | null => {
  try {
    return connection.reading(() => connection.dataVersion())
  } catch {
    return null
  }
}

const commit = (version: number, script: Script, locks: Locks | undefined): boolean => {
  try {
    const rows = script.reduce((sum, step) => sum + (step.kind === "rows" ? step.changes.offsets.length : 0), 0)
    fitLogTo(connection, rows)
    return connection.writing(() => {
      if (connection.dataVersion() !== version) return false
      runner.run(script)
      if (locks !== undefined && !areHeld(locks)) throw failure("Unavailable", "the process has lost its locks")
      return true
    })
  } catch (error) {
    // After any other error nothing is written, and the main thread meets and explains it when it tries for itself.
    if (!(error instanceof Failure && error.reason === "UnknownOutcome")) return false
    connection.close()
    throw error
  }
}

port.on("message", (request: Request) => {
  if (request.kind === "close") {
    connection.close()
    return port.close()
  }
  const reply = request.kind === "version" ? readVersion() : commit(request.version, request.script, request.locks)
  becomeIdle()
  port.postMessage(reply)
})
