import { setTimeout as sleep } from "node:timers/promises"
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads"
import { Batch } from "@weir/core/unstable"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Record from "effect/Record"
import * as References from "effect/References"
import type * as Scope from "effect/Scope"
import { unpackLogged } from "./loggedValues.ts"
import type { Answers, Job, LogEntry, Reply, Request, ThreadData } from "./protocol.ts"

/** Always the built module, even when this one runs from its source: a thread cannot load TypeScript. */
const MAIN = "../../../dist/internal/startup/threadMain.js"

/** How long a thread has to end its calls under way, and to close the pipeline's layers. */
const CLOSE_MILLIS = 5000

const describe = (thrown: unknown): string => Batch.describeCause(Cause.fail(thrown))

const logOf = ({ level, message, annotations, spans }: LogEntry): Effect.Effect<void> =>
  Effect.flatMap(Clock.currentTimeMillis, (now) => {
    const started = spans.map(([label, elapsed]): [string, number] => [label, now - elapsed])
    return Effect.logWithLevel(level)(...message.map(unpackLogged)).pipe(
      Effect.annotateLogs(Record.map(annotations, unpackLogged)),
      Effect.updateService(References.CurrentLogSpans, (outer) => [...started, ...outer]),
    )
  })

/** A worker thread with its own copy of the pipeline's code, as the main thread sees it. */
export class HandlerThread {
  /** Whether it has started, and not ended. */
  isAlive = false
  readonly #worker: Worker
  readonly #port: MessagePort
  readonly #run: (effect: Effect.Effect<void>) => void
  readonly #started = Deferred.makeUnsafe<void, string>()
  readonly #exited: Promise<unknown>
  /** By job, until its last answers. */
  readonly #jobs = new Map<number, Pick<Job, "isCancelled"> & { readonly listener: (answers: Answers) => void }>()
  #lastJobId = 0

  private constructor(data: ThreadData, run: (effect: Effect.Effect<void>) => void) {
    const { port1, port2 } = new MessageChannel()
    let thrown: unknown
    this.#run = run
    this.#port = port1.on("message", (reply: Reply) => this.#receive(reply))
    this.#worker = new Worker(new URL(MAIN, import.meta.url), { workerData: [data, port2], transferList: [port2] })
    this.#worker.on("error", (error) => {
      // What nobody has caught ends the process, as it would have in the main thread.
      if (this.isAlive) throw error
      thrown = error
    })
    this.#worker.on("exit", (code) =>
      this.#end(thrown === undefined ? `it exited with code ${code}` : describe(thrown)),
    )
    this.#exited = new Promise((resolve) => this.#worker.once("exit", resolve))
  }

  /** Fails with the reason for which the thread could not start. */
  static readonly open = Effect.fnUntraced(function* (
    data: ThreadData,
  ): Effect.fn.Return<HandlerThread, string, Scope.Scope> {
    const run = Effect.runForkWith(yield* Effect.context<never>())
    const thread = yield* Effect.acquireRelease(
      Effect.sync(() => new HandlerThread(data, run)),
      (opened) => Effect.promise(() => opened.#close()),
    )
    return yield* Effect.as(Deferred.await(thread.#started), thread)
  })

  /** `listener` gets the answers in order, and always some that are the last, even if the thread ends. */
  submit(job: Omit<Job, "id">, listener: (answers: Answers) => void): void {
    this.#jobs.set(++this.#lastJobId, { isCancelled: job.isCancelled, listener })
    this.#port.postMessage({ ...job, id: this.#lastJobId } satisfies Request)
  }

  /** Takes in what the thread has sent so far, without a turn of the event loop. */
  poll(): void {
    for (let got; (got = receiveMessageOnPort(this.#port));) this.#receive(got.message as Reply)
  }

  #receive(reply: Reply): void {
    if (reply.type === "log") return this.#run(logOf(reply))
    if (reply.type === "ready") {
      this.isAlive = !Deferred.isDoneUnsafe(this.#started)
      return void Deferred.doneUnsafe(this.#started, Exit.void)
    }
    const { listener } = this.#jobs.get(reply.jobId)!
    if (reply.isLast) this.#jobs.delete(reply.jobId)
    listener(reply)
  }

  #end(reason: string): void {
    this.poll()
    const warning = `A handler thread has ended (${reason}). The other threads make its calls from now on.`
    if (this.isAlive) this.#run(Effect.logWarning(warning))
    this.isAlive = false
    Deferred.doneUnsafe(this.#started, Exit.fail(reason))
    for (const jobId of this.#jobs.keys())
      this.#receive({ type: "answers", jobId, answers: [], callMillis: 0, isLast: true })
  }

  async #close(): Promise<void> {
    this.isAlive = false
    for (const { isCancelled } of this.#jobs.values()) Atomics.store(isCancelled, 0, 1)
    this.#port.postMessage("close" satisfies Request)
    await Promise.race([this.#exited, sleep(CLOSE_MILLIS, undefined, { ref: false })])
    await this.#worker.terminate()
    this.#port.close()
  }
}
