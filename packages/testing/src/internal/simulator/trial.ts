// One run and its checks.
import { Plan } from "@weir/core/unstable"
import { Engine, Sink, Source, Store } from "@weir/runtime"
import { Interceptor } from "@weir/runtime/unstable"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { compareAsSets, compareExactly, isIdentical } from "./comparison.ts"
import { type Exception, exceptionsOf } from "./exceptions.ts"
import { Finding } from "./Finding.ts"
import { hosted } from "./hosting.ts"
import { Loop } from "./Loop.ts"
import { observe, type Outcome } from "./Outcome.ts"
import { Replay } from "./Replay.ts"
import { givenScenario, plainScenario, type Scenario, scenarioOf } from "./Scenario.ts"
import { rowCount, storeWith, type Subject } from "./Subject.ts"
import { type Sabotage, World } from "./World.ts"

interface PlainRun {
  readonly outcome: Outcome
  readonly exceptions: ReadonlyArray<Exception>
  /** Roughly how much work it is. */
  readonly work: number
}

/** The plain run over the input as it was given. */
export interface Baseline extends PlainRun {
  /** The plain runs over other ways of dealing the rows to partitions, as far as seeds have needed them. */
  readonly byDealing: Map<string, PlainRun>
}

interface Verdict {
  readonly finding: Finding | undefined
  /** Whether the result is that of a plain run, to the byte and in order. */
  readonly isIdentical: boolean
  readonly exceptions: ReadonlySet<string>
}

export interface Trial extends Verdict {
  readonly seed: number
  readonly world: World
}

/** Each plain run that is kept holds all its output. */
const MAX_PLAIN_RUNS = 32

/** A run that needs more tasks than these counts as endless. */
const TASKS = { base: 20_000, forPlainRow: 1000, forUnitOfWork: 100 }

const NO_SOURCE: Source.Source = { open: () => Effect.succeed([]) }
const NO_SINK: Sink.Sink = {
  open: () => Effect.succeed({ writer: { publish: () => Effect.succeed("") }, position: "" }),
}

interface Inspection {
  readonly loop: Loop
  readonly engine: Engine.Running<unknown>
  /** By computation. */
  readonly codes: ReadonlyMap<string, Interceptor.StepCode>
}

/** Starts an engine that is never told to run. It opens the user's layers afresh, and gives each step's code. */
const inspect = <A>(
  { pipeline, config, plan, context }: Subject,
  world: World,
  use: (inspection: Inspection) => Effect.Effect<A, unknown, Scope.Scope>,
): Effect.Effect<A, Finding> => {
  const loop = new Loop({ context, maxTasks: TASKS.base + 10 * world.loop.tasks, turnLength: 2048 })
  const codes = new Map<string, Interceptor.StepCode>()
  const ports = Layer.mergeAll(
    Layer.succeed(Store.Store, world.store),
    Layer.succeed(Interceptor.Interceptor, () => Effect.succeed(({ id }, code) => void codes.set(id, code))),
    ...Plan.sourcesOf(plan).map((source) => Source.layer(source.id, NO_SOURCE)),
    ...plan.outputs.map((id) => Sink.layer(id, NO_SINK)),
  )
  const { layer, ...code } = hosted(pipeline, loop)
  const inspection = Engine.start({ ...code, layer: Layer.empty }, config).pipe(
    Effect.flatMap((engine) => use({ loop, engine, codes })),
    Effect.scoped,
    Effect.provide(layer),
    Effect.provide(ports),
    Effect.mapError((error) =>
      error instanceof Finding ? error : new Finding({ reason: "RunFails", message: `The replay fails: ${error}` }),
    ),
  )
  const message = "A handler that ended in the run does not end in the replay, so it depends on something outside Weir."
  return Effect.flatMap(loop.run(inspection), (exit) => exit ?? new Finding({ reason: "OutsideState", message }))
}

const runPlain = Effect.fnUntraced(function* (subject: Subject, world: World): Effect.fn.Return<PlainRun, Finding> {
  const { scenario, history, loop } = world
  yield* world.run()
  const outcome = yield* inspect(subject, world, ({ engine }) => observe(subject, world, engine))
  const handled = [...history.occurrences.values()].reduce((sum, count) => sum + count, 0)
  const exceptions = exceptionsOf(subject.plan, scenario, history.entries)
  return { outcome, exceptions, work: rowCount(subject.feeds) + handled + loop.tasks }
})

const plainWorld = (subject: Subject, scenario: Scenario): Effect.Effect<World> => {
  const maxTasks = TASKS.base + TASKS.forPlainRow * rowCount(subject.feeds)
  return Effect.map(storeWith(subject.tables), (store) => new World(subject, { scenario, store, maxTasks }))
}

/** Fails as the engine does, or with a `Finding`. */
export const runBaseline = Effect.fnUntraced(function* (subject: Subject): Effect.fn.Return<Baseline, unknown> {
  const world = yield* plainWorld(subject, givenScenario(subject))
  const plain = yield* Effect.catch(runPlain(subject, world), (finding) =>
    world.failure ? Effect.failCause(world.failure) : Effect.fail(finding),
  )
  return { ...plain, byDealing: new Map() }
})

/** The plain run over the same partitions as the scenario has. */
const plainRunFor = Effect.fnUntraced(function* (subject: Subject, { byDealing }: Baseline, scenario: Scenario) {
  const plain =
    byDealing.get(scenario.dealing) ?? (yield* runPlain(subject, yield* plainWorld(subject, plainScenario(scenario))))
  if (byDealing.size < MAX_PLAIN_RUNS) byDealing.set(scenario.dealing, plain)
  return plain
})

const check = Effect.fnUntraced(function* (
  subject: Subject,
  baseline: Baseline,
  world: World,
): Effect.fn.Return<Verdict, Finding> {
  const { plan, scheduleIndependent } = subject
  const ran = yield* Effect.exit(world.run())
  // Even a run that has failed is replayed, since what went wrong first is the better clue.
  const outcome = yield* inspect(
    subject,
    world,
    Effect.fnUntraced(function* ({ loop, engine, codes }) {
      const replay = new Replay(subject, world, loop, codes)
      yield* replay.run()
      yield* ran
      return yield* Effect.tap(observe(subject, world, engine), (observed) => replay.compare(observed))
    }),
  )
  const plain = yield* plainRunFor(subject, baseline, world.scenario)
  const exceptions = [...exceptionsOf(plan, world.scenario, world.history.entries), ...plain.exceptions]
  return {
    finding:
      (scheduleIndependent ? compareAsSets(outcome, baseline.outcome) : undefined) ??
      compareExactly(plan, [outcome, plain.outcome], exceptions),
    isIdentical: isIdentical(plan, outcome, plain.outcome),
    exceptions: new Set(exceptions.map(({ text }) => text)),
  }
})

export const runSeed = Effect.fnUntraced(function* (
  subject: Subject,
  baseline: Baseline,
  seed: number,
  sabotage: Sabotage | undefined,
): Effect.fn.Return<Trial> {
  const maxTasks = TASKS.base + TASKS.forUnitOfWork * baseline.work
  const store = yield* storeWith(subject.tables)
  const world = new World(subject, { scenario: scenarioOf(subject, seed), store, maxTasks, sabotage })
  const verdict = yield* Effect.catch(check(subject, baseline, world), (finding) =>
    Effect.succeed({ finding, isIdentical: false, exceptions: new Set<string>() }),
  )
  return { ...verdict, seed, world }
})
