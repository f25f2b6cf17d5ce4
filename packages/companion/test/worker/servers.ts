// The companions that a test worker can call.
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import type { Pipeline } from "@weir/core"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { freePort } from "../../../../test-support/ports.ts"
import * as Companion from "../../src/Companion.ts"

export interface Server {
  readonly port: number
  /** How many attempts a call may need, since nothing waits for a process to come up. */
  readonly attempts: number
  /** Puts a new companion, which knows no job, in the place of this one. */
  restart(): Promise<void>
  stop(): Promise<void>
}

/** In this process, with these services. */
export const serveHere = async (pipeline: Pipeline.Any, context: Context.Context<never>): Promise<Server> => {
  const start = async () => {
    const scope = Scope.makeUnsafe()
    const started = Scope.provide(Companion.start(pipeline as Pipeline.Pipeline, { port: 0 }), scope)
    const { port } = await Effect.runPromiseWith(context)(started)
    return { port, stop: () => Effect.runPromise(Scope.close(scope, Exit.void)) }
  }
  let running = await start()
  return {
    get port() {
      return running.port
    },
    attempts: 1,
    restart: async () => {
      const old = running
      running = await start()
      await old.stop()
    },
    stop: () => running.stop(),
  }
}

/** Node with these arguments, started as a worker starts a companion, and stopped as it does: with SIGKILL. */
export const serveInChild = async (args: ReadonlyArray<string>): Promise<Server> => {
  const port = await freePort()
  const config = `{port=${port}; companion_process_count=1}`
  const env = { ...process.env, YT_FLOW_MODE: "Worker", YT_FLOW_COMPANION_CONFIG: config }
  const start = (): ChildProcess => spawn(process.execPath, args, { env, stdio: "ignore" })
  let child = start()
  const stop = async (): Promise<void> => {
    if (child.kill("SIGKILL")) await once(child, "exit")
  }
  return {
    port,
    attempts: 2400,
    restart: async () => {
      await stop()
      child = start()
    },
    stop,
  }
}
