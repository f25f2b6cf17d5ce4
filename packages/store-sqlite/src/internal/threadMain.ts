// What a `WriterThread` runs. To start fast and stay small, it imports nothing that loads Effect or Weir's packages.
import { parentPort, workerData } from "node:worker_threads"
import { Failure } from "./failures.ts"
import { type OpenFile, reopenStore } from "./open.ts"
import { type Script, ScriptRunner } from "./Script.ts"

export type Request =
  /** The reply is the `data_version`, or `null` if it cannot be read now. */
  | { readonly kind: "version" }
  /** The reply is whether the script was committed. It is not, unless the `data_version` is still `version`. */
  | { readonly kind: "commit"; readonly version: number; readonly script: Script }
  | { readonly kind: "close" }

const port = parentPort!
const connection = reopenStore(workerData as OpenFile)
const runner = new ScriptRunner(connection)

const readVersion = (): number | null => {
  try {
    return connection.reading(() => connection.dataVersion())
  } catch {
    return null
  }
}

const commit = (version: number, script: Script): boolean => {
  try {
    return connection.writing(() => {
      if (connection.dataVersion() !== version) return false
      runner.run(script)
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
  if (request.kind === "version") port.postMessage(readVersion())
  else if (request.kind === "commit") port.postMessage(commit(request.version, request.script))
  else {
    connection.close()
    port.close()
  }
})
