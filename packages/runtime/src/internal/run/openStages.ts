// Builds the line of stages, from the first step that reads a stream to the last.
import { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitParticipant } from "../commit/CommitDraft.ts"
import { decoding } from "../commit/storeCalls.ts"
import type { DeadLetterWriter } from "../deadLetters/DeadLetterWriter.ts"
import { WHOLE_PIPELINE } from "../state/Ownership.ts"
import { States, type Tables } from "../state/States.ts"
import { EventTimeSorter } from "../steps/EventTimeSorter.ts"
import { HandlerRunner } from "../steps/HandlerRunner.ts"
import { KeyGuard } from "../steps/KeyGuard.ts"
import { KeyVisitor } from "../steps/KeyVisitor.ts"
import type { Layout, LoopSpan } from "../steps/Layout.ts"
import { Loop } from "../steps/Loop.ts"
import type { OutputStream } from "../steps/OutputStream.ts"
import type { Stage } from "../steps/Stage.ts"
import { StepClock } from "../steps/StepClock.ts"
import { StepOutputs } from "../steps/StepOutputs.ts"
import { TransformStep } from "../steps/TransformStep.ts"
import type { WaitingEvents } from "../steps/WaitingEvents.ts"
import { canUseThreads, ThreadedCalls } from "../threads/ThreadedCalls.ts"
import { NAMES_STATE, StepTimers } from "../timers/StepTimers.ts"
import { TimerQueue } from "../timers/TimerQueue.ts"
import { type Blueprint, keepsFailures } from "./Blueprint.ts"

/** What all steps of a session share. */
export interface Shared {
  readonly blueprint: Blueprint
  readonly checkpoints: CheckpointStore
  readonly layout: Layout
  readonly waiting: WaitingEvents
  readonly streams: ReadonlyMap<string, OutputStream>
  readonly tables: Tables
  readonly letters: DeadLetterWriter
}

export interface Stages {
  /** A loop stands here for all the stages inside it. */
  readonly line: ReadonlyArray<Stage>
  readonly transforms: ReadonlyArray<TransformStep>
  readonly sorters: ReadonlyArray<EventTimeSorter>
  readonly participants: ReadonlyArray<CommitParticipant>
}

export const runnerOf = (
  { blueprint, checkpoints, letters }: Shared,
  step: Plan.Step,
  states: States,
): HandlerRunner | undefined =>
  step.code && new HandlerRunner(step, blueprint.code.get(step.id)!, states, letters, checkpoints.store)

const memoryLimit =
  ({ ownership }: Blueprint, step: Plan.Step) =>
  (): number =>
    step.timersInMemory * ownership.portion()

const makeTransform = (shared: Shared, position: number, states: States): TransformStep => {
  const { blueprint, checkpoints, layout, waiting, streams, letters } = shared
  const { ownership, setsBadRowsAside } = blueprint
  const { step } = layout.positions[position]
  const keys = Plan.keysOf(step)
  const limit = memoryLimit(blueprint, step)
  const queues = step.timers.map((stream) => new TimerQueue(checkpoints, { stepId: step.id, stream, keys, limit }))
  const runner = runnerOf(shared, step, states)
  const usesThreads = blueprint.threads.length > 0 && canUseThreads(step)
  return new TransformStep({
    step,
    keys,
    states,
    position,
    inbox: waiting.at(position),
    next: waiting.after(position),
    clock: new StepClock(checkpoints, step, queues, streams),
    timers: new StepTimers(queues, states.slots.get(NAMES_STATE)),
    visitors: step.visitors.map((visitor) => new KeyVisitor(checkpoints, step, visitor, ownership)),
    outputs: new StepOutputs(step, streams),
    runner,
    threads: usesThreads ? new ThreadedCalls(step, runner!.scope, blueprint.threads) : undefined,
    guard: KeyGuard.make(
      step,
      keys,
      Plan.takesAnyKey(blueprint.plan, step) ? WHOLE_PIPELINE : ownership,
      setsBadRowsAside ? letters : undefined,
      checkpoints.store,
    ),
  })
}

const makeSorter = (
  { blueprint, checkpoints, layout, waiting, streams }: Shared,
  position: number,
): EventTimeSorter => {
  const { step } = layout.positions[position]
  const place = { position, inbox: waiting.at(position), next: waiting.after(position) }
  // A row that waits for its watermark is not late, so an operator is no reason to double its size.
  const settings = { keepsOriginals: keepsFailures(blueprint), limit: memoryLimit(blueprint, step) }
  return new EventTimeSorter(checkpoints, { step, layout, streams, ...place, ...settings })
}

const makeLoop = (
  { checkpoints, layout, waiting, streams }: Shared,
  { start, end }: LoopSpan,
  stages: ReadonlyArray<Stage>,
): Loop =>
  new Loop(checkpoints, {
    id: layout.positions[start].step.id,
    stages,
    inbox: waiting.ofLoop(start, "loop"),
    start: waiting.at(start),
    end: waiting.at(end),
    endPosition: end,
    feedback: waiting.ofLoop(start, "feedback"),
    next: waiting.after(end),
    routesBack: new Map([...streams.keys()].map((id) => [id, layout.routeBack(id)])),
  })

export const openStages = Effect.fnUntraced(function* (shared: Shared): Effect.fn.Return<Stages, StoreError> {
  const { layout, tables } = shared
  const line: Array<Stage> = []
  const all: Array<TransformStep | EventTimeSorter | Loop> = []
  for (const [position, { id, kind, step }] of layout.positions.entries()) {
    const states = kind === "step" ? yield* States.open(step, tables) : undefined
    const stage = yield* decoding(id, () => {
      if (states !== undefined) return makeTransform(shared, position, states)
      const loop = layout.loops.find(({ end }) => end === position)
      return loop === undefined
        ? makeSorter(shared, position)
        : makeLoop(shared, loop, line.splice(loop.start - loop.end))
    })
    line.push(stage)
    all.push(stage)
  }
  return {
    line,
    transforms: all.filter((stage) => stage instanceof TransformStep),
    sorters: all.filter((stage) => stage instanceof EventTimeSorter),
    participants: all.flatMap((stage): ReadonlyArray<CommitParticipant> =>
      stage instanceof TransformStep
        ? [stage.parts.clock, ...stage.parts.timers.queues, ...stage.parts.visitors]
        : [stage],
    ),
  }
})
