import { Worker } from "node:worker_threads"
import { failure } from "./failures.ts"
import type { Locks, OpenFile } from "./locks.ts"
import type { Script } from "./Script.ts"
import { SharedBytes } from "./SharedBytes.ts"
import type { Request, ThreadData } from "./threadMain.ts"

/** Always the built module, even when this one runs from its source: a thread cannot load TypeScript. */
const MAIN = "../../dist/internal/threadMain.js"

const startWorker = (data: ThreadData): Worker =>
  new Worker(new URL(MAIN, import.meta.url), {
    workerData: data,
    // The process's loaders and preloaded modules are of no use there, and some of its flags would stop the thread.
    execArgv: [],
    env: {},
    resourceLimits: { maxYoungGenerationSizeMb: 3 },
  })

const MAX_EXIT_WAIT_MILLIS = 30_000

/** A second connection to the file, in a thread that starts with the first call. It takes one call at a time. */
export class WriterThread {
  /** Why the thread has ended, or could not start. It is not started again. */
  ending: Error | undefined
  /** Whether it has answered a call. */
  isReady = false
  readonly #file: OpenFile
  readonly #busy = new Int32Array(new SharedArrayBuffer(4))
  readonly #shared = new SharedBytes()
  #worker: Worker | undefined
  #starting: Promise<unknown> | undefined
  #settle: (reply: unknown) => void = () => {}

  constructor(file: OpenFile) {
    this.#file = file
  }

  /** Starts it in the background. The next call waits for that. */
  start(): void {
    this.#starting ??= this.#send({ kind: "version" })
  }

  /** A number that changes when any other connection commits, or `undefined` if it cannot be read now. */
  async version(): Promise<number | undefined> {
    return (await this.#ask<number | null>({ kind: "version" })) ?? undefined
  }

  /**
   * Gives `false`, with nothing written, if the file has changed since `version`, is locked or refuses the script, or if
   * the process has lost `locks`.
   */
  async commit(version: number, script: Script, locks: Locks | undefined): Promise<boolean> {
    const committed = await this.#ask<boolean>({ kind: "commit", version, script: this.#shared.hold(script), locks })
    if (committed !== undefined) return committed
    const problem = `the thread that writes to it stopped in the middle of a commit: ${this.ending?.message}`
    throw failure("UnknownOutcome", problem, this.ending)
  }

  /** Waits until the thread is gone. */
  async close(): Promise<void> {
    if (this.#worker !== undefined) await this.#ask({ kind: "close" })
  }

  /** Gives `undefined` once the thread has ended, and so has let go of the file. */
  async #ask<Reply>(request: Request): Promise<Reply | undefined> {
    if (!this.isReady) await this.#starting
    return this.#send(request)
  }

  async #send<Reply>(request: Request): Promise<Reply | undefined> {
    const worker = this.ending === undefined ? (this.#worker ??= this.#start()) : undefined
    if (worker === undefined) return undefined
    // An idle thread does not keep the process alive.
    worker.ref()
    // `process.exit` stops threads wherever they are, and the driver may abort the process if that is inside one of its calls.
    const waitUntilIdle = (): void => void Atomics.wait(this.#busy, 0, 1, MAX_EXIT_WAIT_MILLIS)
    process.on("exit", waitUntilIdle)
    Atomics.store(this.#busy, 0, 1)
    const reply = await new Promise((resolve) => {
      this.#settle = resolve
      worker.postMessage(request)
    })
    process.off("exit", waitUntilIdle)
    worker.unref()
    this.isReady = true
    return reply as Reply | undefined
  }

  #start(): Worker | undefined {
    let thrown: Error | undefined
    try {
      return startWorker({ file: this.#file, busy: this.#busy })
        .on("message", (reply) => this.#settle(reply))
        .on("error", (error: Error) => (thrown = error))
        .on("exit", (code) => {
          this.ending = thrown ?? new Error(`it exited with code ${code}`)
          this.#settle(undefined)
        })
    } catch (error) {
      this.ending = error as Error
      return undefined
    }
  }
}
