// Runs seed after seed, and explains the first that fails.
import { IllegalArgument } from "@weir/core"
import { RowFormat } from "@weir/runtime"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { Finding, type Reason } from "./Finding.ts"
import { FAULTS } from "./Scenario.ts"
import { shrink, type Shrunk } from "./shrink.ts"
import { rowCount, type Subject } from "./Subject.ts"
import { runBaseline, runSeed, type Trial } from "./trial.ts"
import type { Sabotage } from "./World.ts"

/** A seed has failed. The message says all of this in words. */
export class Failure extends Data.TaggedError("SimulationFailure")<{
  readonly reason: Reason
  readonly seed: number
  /** The fewest rows that were found to fail for the same reason, and the seed under which they do. */
  readonly shrunk: {
    readonly seed: number
    /** One for each partition that was given. The rows are JSON. */
    readonly inputs: ReadonlyArray<{ readonly stream: string; readonly rows: ReadonlyArray<string> }>
  }
  readonly message: string
}> {}

/** The result of a search in which every seed passed. */
export interface Report {
  readonly seeds: number
  /** In how many the result was that of a plain run, to the byte and in the same order. */
  readonly identical: number
  /** The known reasons for which a result may differ from run to run, each with the number of seeds that it applied to. */
  readonly exceptions: ReadonlyMap<string, number>
  /** How often each kind has struck, over all seeds. */
  readonly faults: ReadonlyMap<string, number>
}

export interface Search {
  /** How many to run. By default 100. */
  readonly seeds?: number | undefined
  /** By default 1. */
  readonly firstSeed?: number | undefined
  /** Called after each seed, with a line for each start, fault, commit and publication. */
  readonly onSeed?: ((seed: number, trace: ReadonlyArray<string>) => Effect.Effect<void>) | undefined
}

const SHOWN = { traceLines: 20, rows: 20, characters: 400 }

const clipped = (line: string): string =>
  line.length > SHOWN.characters ? `${line.slice(0, SHOWN.characters)}…` : line

const explain = (subject: Subject, failed: Trial, { feeds, trial }: Shrunk): Failure => {
  const inputs = feeds.map(({ source, rows }) => {
    const toJson = RowFormat.toJson(source.schema)
    return { stream: source.names[0], rows: rows.map((row) => toJson(row)) }
  })
  const rows = inputs.flatMap(({ stream, rows }) => rows.map((row) => `  ${stream}: ${row}`))
  const { trace } = trial.world
  const lines = [
    ...`Seed ${failed.seed} fails. ${failed.finding!.message}`.split("\n"),
    "",
    trial === failed
      ? "No smaller input was found to fail:"
      : `Shrunk to ${rows.length} of ${rowCount(subject.feeds)} rows, which fail under seed ${trial.seed}:`,
    ...rows.slice(0, SHOWN.rows),
    ...(rows.length > SHOWN.rows ? [`  and ${rows.length - SHOWN.rows} more`] : []),
    "",
    trace.length > SHOWN.traceLines ? `The last ${SHOWN.traceLines} of its ${trace.length} events:` : "Its events:",
    ...trace.slice(-SHOWN.traceLines),
    ...(trial === failed ? [] : trial.finding!.message.split("\n")),
  ]
  const { reason } = failed.finding!
  const message = lines.map(clipped).join("\n")
  return new Failure({ reason, seed: failed.seed, shrunk: { seed: trial.seed, inputs }, message })
}

/** Fails with a `Failure`, an `IllegalArgument`, or whatever a plain run fails with. */
export const search = Effect.fnUntraced(function* (
  subject: Subject,
  { seeds = 100, firstSeed = 1, onSeed }: Search,
  sabotage?: Sabotage,
): Effect.fn.Return<Report, unknown> {
  for (const [name, value] of Object.entries({ seeds, firstSeed })) {
    if (Number.isSafeInteger(value) && value > 0) continue
    return yield* new IllegalArgument({ message: `${name} must be a whole number above 0, not ${value}` })
  }
  const baseline = yield* Effect.mapError(runBaseline(subject), (error) =>
    error instanceof Finding ? new IllegalArgument({ message: `With no fault at all: ${error.message}` }) : error,
  )
  const faults = new Map(FAULTS.map((fault) => [fault, 0]))
  const exceptions = new Map<string, number>()
  let identical = 0
  for (let done = 0; done < seeds; done++) {
    const trial = yield* runSeed(subject, baseline, firstSeed + done, sabotage)
    yield* onSeed?.(trial.seed, trial.world.trace) ?? Effect.void
    if (trial.finding !== undefined) return yield* explain(subject, trial, yield* shrink(subject, trial, sabotage))
    for (const fault of trial.world.faults) faults.set(fault, faults.get(fault)! + 1)
    for (const text of trial.exceptions) exceptions.set(text, (exceptions.get(text) ?? 0) + 1)
    if (trial.isIdentical) identical++
    // A seed never waits, so signals and time limits would get no turn.
    yield* Effect.yieldNow
  }
  return { seeds, identical, exceptions, faults }
})
