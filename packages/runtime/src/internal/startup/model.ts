// What a caller gives a run, and what it gets back.
import type { Plan } from "@weir/core/unstable"
import type { SpecError } from "@weir/spec"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type { HandlerError, InputError, OutputError, StoreError } from "../../Errors.ts"
import type { Status } from "../../Status.ts"
import type { Replay } from "../deadLetters/Replayer.ts"
import type { Report, CatchUpResult } from "../run/Session.ts"
import type { StoredTimer } from "../run/timerReports.ts"
import type { Progress } from "../run/progress.ts"

/** Each thread imports the pipeline, and opens its layers. Services from anywhere else do not reach it. */
export interface Threads {
  /** The main thread is one of them. */
  readonly count: number
  /** The URL of a module that exports the pipeline and does not run it, such as `import.meta.resolve("./pipeline.js")`. */
  readonly module: string | URL
}

/** For one run. None of them is stored, so the next run may give others. */
export interface Options {
  /** Creates the state tables that are missing. */
  readonly createTables?: boolean | undefined
  /** Starts a new pipeline, even if the store has an identical one under another name. */
  readonly isNew?: boolean | undefined
  /** The end of a source moves no watermark, so that a later run can go on with more input. */
  readonly leaveOpen?: boolean | undefined
  /** The most rows in a batch, in place of a config's `max_rows_per_batch`. By default 1,000. */
  readonly batchSize?: number | undefined
  /**
   * How many bytes of state may be cached, in place of a config's `uncompressed_cache_weight`. With 0 nothing is
   * cached.
   */
  readonly cacheBytes?: number | undefined
  /** What becomes of a source's row that cannot be read, or has a bad event time. By default the run stops there, unless it reads an inbox. */
  readonly badRows?: "stop" | "deadLetter" | undefined
  /** A source's row whose event time is further ahead of the clock than this is a bad row. By default, one day. */
  readonly futureLimit?: Duration.Input | undefined
  /** Divides slow handlers' calls among several threads, by key. The results stay the same. */
  readonly threads?: Threads | undefined
  readonly replay?: Replay | undefined
  /**
   * When this ends, the run finishes its epoch, commits and returns. If an outside system still holds it up five seconds
   * later, `run` fails with the cause. Interrupting a run is safe too, as a crash is.
   */
  readonly stop?: Effect.Effect<unknown> | undefined
  /** Called after each commit. */
  readonly onProgress?: ((progress: Progress) => Effect.Effect<void>) | undefined
  /**
   * Called once the plan is made, then about once a second, also while the run is stalled, and with its report.
   * Watermarks and counters come from memory. Timers and rows are counted in the store every few seconds, up to a
   * bound.
   */
  readonly onStatus?: ((status: Status) => Effect.Effect<void>) | undefined
}

/** What `run` takes beyond what `start` does. */
export interface RunOptions extends Options {
  /**
   * Shares the work with the other instances on this store: the run joins its sources' group, and handles the shards
   * that it is given. Progress and the report are this instance's. A pipeline is shared in all its runs, or in none.
   */
  readonly share?: boolean | undefined
  /**
   * Waits while another instance runs the pipeline, and takes over within seconds once that stops, dies or stalls. If
   * another takes over from it, or the store is out of reach, it waits again.
   */
  readonly standby?: boolean | undefined
  /** Called whenever this instance starts to run the pipeline, or to stand by. */
  readonly onRole?: ((role: "active" | "standby") => Effect.Effect<void>) | undefined
}

/** `E` is what the handlers fail with. After any of these, the next run goes on from the last commit. */
export type RunError<E> = SpecError | StoreError | InputError | OutputError | HandlerError<E>

/** A pipeline that has started, and does nothing until it is told to. Call one operation at a time. */
export interface Running<out E> {
  readonly plan: Plan.Plan<E>
  /** Handles all that its sources have now and all that is due, and commits. It does not wait. */
  readonly catchUp: Effect.Effect<CatchUpResult, RunError<E>>
  /** Runs until the input ends. */
  readonly runToEnd: Effect.Effect<Report, RunError<E>>
  /** Drops all that is in memory, caches included. The next operation goes on from the last commit. */
  readonly reload: Effect.Effect<void>
  /** The first committed timers, by trigger. */
  readonly timers: (limit: number) => Effect.Effect<ReadonlyArray<StoredTimer>, RunError<E>>
}
