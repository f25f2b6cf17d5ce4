// One run and its checks.
import { Plan } from "@weir/core/unstable"
import { Engine, Sink, Source, Store } from "@weir/runtime"
import { Interceptor } from "@weir/runtime/unstable"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { difference } from "./difference.ts"
import { Finding } from "./Finding.ts"
import { hosted } from "./hosting.ts"
import { Loop } from "./Loop.ts"
import { observe, type Outcome } from "./Outcome.ts"
import { Replay } from "./Replay.ts"
import { plainScenario, scenarioOf } from "./Scenario.ts"
import { rowCount, storeWith, type Subject } from "./Subject.ts"
import { type Sabotage, World } from "./World.ts"

/** What a plain run leaves, and roughly how much work it is. */
export interface Baseline {
  readonly outcome: Outcome
  readonly work: number
}

export interface Trial {
  readonly seed: number
  readonly world: World
  readonly finding: Finding | undefined
}

/** A run that takes more is taken for endless. */
const TASKS = { base: 20_000, forPlainRow: 1000, forUnitOfWork: 100 }

const NO_SOURCE: Source.Source = { open: () => Effect.succeed([]) }
const NO_SINK: Sink.Sink = {
  open: () => Effect.succeed({ writer: { publish: () => Effect.succeed("") }, position: "" }),
}

interface Inspection {
  readonly loop: Loop
  readonly engine: Engine.Running<unknown>
  /** By computation. */
  readonly processes: ReadonlyMap<string, Interceptor.Process>
}

/** Starts an engine that is never told to run. It opens the user's layers afresh, and lends its batch functions. */
const inspect = <A>(
  { pipeline, config, plan, context, hanging }: Subject,
  world: World,
  use: (inspection: Inspection) => Effect.Effect<A, unknown, Scope.Scope>,
): Effect.Effect<A, Finding> => {
  const loop = new Loop({ context, mostTasks: TASKS.base + 10 * world.loop.tasks, turnLength: 2048 })
  const processes = new Map<string, Interceptor.Process>()
  const ports = Layer.mergeAll(
    Layer.succeed(Store.Store, world.store),
    Layer.succeed(Interceptor.Interceptor, () => Effect.succeed(({ id }, own) => processes.set(id, own).get(id)!)),
    ...Plan.sourcesOf(plan).map((inlet) => Source.layer(inlet.id, NO_SOURCE)),
    ...plan.outputs.map((id) => Sink.layer(id, NO_SINK)),
  )
  const { layer, ...code } = hosted(pipeline, loop, hanging)
  const inspection = Engine.start({ ...code, layer: Layer.empty }, config).pipe(
    Effect.flatMap((engine) => use({ loop, engine, processes })),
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

/** Fails as the engine does, or with a `Finding`. */
export const runPlainly = Effect.fnUntraced(function* (subject: Subject): Effect.fn.Return<Baseline, unknown> {
  const mostTasks = TASKS.base + TASKS.forPlainRow * rowCount(subject.feeds)
  const store = yield* storeWith(subject.tables)
  const world = new World(subject, { scenario: plainScenario(subject), store, mostTasks })
  yield* Effect.catch(world.run(), (finding) =>
    world.failure ? Effect.failCause(world.failure) : Effect.fail(finding),
  )
  const outcome = yield* inspect(subject, world, ({ engine }) => observe(subject, world, engine))
  const handled = [...world.history.occurrences.values()].reduce((sum, count) => sum + count, 0)
  return { outcome, work: rowCount(subject.feeds) + handled + world.loop.tasks }
})

/** A dead letter in a stream has the id of its message, which counts all messages before it. */
const withoutIds = (lines: ReadonlyArray<string>): Array<string> =>
  lines.map((line) => line.replace(/^(\(computation_id=.*?, message_id=)"(?:[^"\\]|\\.)*"/, "$1…"))

const compareWithPlain = (outcome: Outcome, plain: Outcome): Effect.Effect<void, Finding> => {
  for (const [part, lines] of outcome) {
    const [own, others] = [lines, plain.get(part)!].map(withoutIds)
    const found = difference(["in this run", own], ["in the plain run", others], { inOrder: false })
    if (found === undefined) continue
    const message = `The result depends on the schedule, though each input was handled once. ${part} is not that of a plain run:\n${found}`
    return Effect.fail(new Finding({ reason: "DependsOnSchedule", message }))
  }
  return Effect.void
}

const findingOf = (effect: Effect.Effect<unknown, Finding>): Effect.Effect<Finding | undefined> =>
  Effect.match(effect, { onFailure: (finding) => finding, onSuccess: () => undefined })

export const runSeed = Effect.fnUntraced(function* (
  subject: Subject,
  baseline: Baseline,
  seed: number,
  sabotage: Sabotage | undefined,
): Effect.fn.Return<Trial> {
  const mostTasks = TASKS.base + TASKS.forUnitOfWork * baseline.work
  const store = yield* storeWith(subject.tables)
  const world = new World(subject, { scenario: scenarioOf(subject, seed), store, mostTasks, sabotage })
  const inRun = yield* findingOf(world.run())
  // Even a run that has failed is replayed, since what went wrong first is the better clue.
  const checks = inspect(
    subject,
    world,
    Effect.fnUntraced(function* ({ loop, engine, processes }) {
      const replay = new Replay(subject, world)
      yield* replay.run(loop, processes)
      if (inRun !== undefined) return yield* inRun
      const outcome = yield* observe(subject, world, engine)
      yield* replay.compare(outcome)
      if (subject.scheduleIndependent) yield* compareWithPlain(outcome, baseline.outcome)
    }),
  )
  return { seed, world, finding: yield* findingOf(checks) }
})
