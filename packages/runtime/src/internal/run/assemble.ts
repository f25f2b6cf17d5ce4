// Builds the running parts of a pipeline from its plan and from what its store holds.
import { type Batch, Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { InputError, OutputError, StoreError } from "../../Errors.ts"
import type * as Sink from "../../Sink.ts"
import { Placement } from "../sharding/Placement.ts"
import { portionOf, type ShardAssignment, type Series, seriesOf } from "../sharding/ShardAssignment.ts"
import type { Monitor } from "../status/Monitor.ts"
import { Channel, type Numbering } from "../steps/Channel.ts"
import { CommittedOutput } from "../sinks/CommittedOutput.ts"
import { DeadLetterWriter } from "../deadLetters/DeadLetterWriter.ts"
import { Inbox } from "../steps/Inbox.ts"
import { KeyVisitor } from "../steps/KeyVisitor.ts"
import type { CommitParticipant, CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitBudget } from "../commit/commitBudget.ts"
import { Outbox } from "../sinks/Outbox.ts"
import { referenceFlow } from "../sources/referenceData.ts"
import { Replayer, type ReplayOrder } from "../deadLetters/Replayer.ts"
import { type SourceOptions, SourceStage } from "../sources/SourceStage.ts"
import { StateCache } from "../state/StateCache.ts"
import { States, type Tables } from "../state/States.ts"
import type { OpenedTable } from "../state/tables.ts"
import { TimerStream } from "../timers/TimerStream.ts"
import { TransformStage } from "../steps/TransformStage.ts"
import type { Wiring } from "./wiring.ts"
import { HandlerRunner } from "../steps/HandlerRunner.ts"

export interface Blueprint<E> extends SourceOptions {
  readonly plan: Plan.Plan<E>
  readonly wiring: Wiring
  readonly processes: ReadonlyMap<string, Batch.Process<E, never>>
  readonly tables: ReadonlyMap<string, OpenedTable>
  readonly monitor: Monitor
  readonly setsBadRowsAside: boolean
  readonly replay: ReplayOrder | undefined
}

/** A blueprint whose batches are cut to what a commit can hold. */
export interface SizedBlueprint<E> extends Blueprint<E> {
  readonly budget: CommitBudget
}

export interface Topology<E> {
  readonly sources: ReadonlyArray<SourceStage<E>>
  readonly transforms: ReadonlyArray<TransformStage<E>>
  readonly channels: ReadonlyMap<string, Channel>
  readonly inboxes: ReadonlyArray<Inbox>
  readonly timers: ReadonlyArray<TimerStream>
  readonly visitors: ReadonlyArray<KeyVisitor>
  readonly outboxes: ReadonlyArray<Outbox>
  readonly box: DeadLetterWriter
  readonly replayer: Replayer<E> | undefined
  readonly participants: ReadonlyArray<CommitParticipant>
  readonly placement: Placement
}

const NUMBERING_MARK = "last-message"

const openNumbering = (checkpoints: CheckpointStore, { last, step }: Series): Numbering & CommitParticipant => ({
  last: checkpoints.claim<number>(NUMBERING_MARK) ?? last,
  step,
  pendingBytes: 0,
  flush(draft) {
    draft.lazyMarks.set(NUMBERING_MARK, this.last)
  },
})

const openTransform = Effect.fnUntraced(function* <E>(
  checkpoints: CheckpointStore,
  tables: Tables,
  worker: HandlerRunner<E>,
  channels: ReadonlyMap<string, Channel>,
  placement: Placement,
): Effect.fn.Return<TransformStage<E>, StoreError> {
  const { step } = worker
  const inputs = []
  for (const [streamId, schema] of step.inputs) {
    const name = `inbox/${step.id}/${streamId}`
    const inbox = yield* Inbox.open(checkpoints, {
      name,
      streamId,
      schema,
      keys: Plan.keysOf(step),
      capacity: step.batchRows,
      admits: placement.gateOf(step),
    })
    const channel = channels.get(streamId)!
    channel.inboxes.push(inbox)
    inputs.push({ inbox, channel })
  }
  const timers = new Map<string, TimerStream>()
  for (const { id } of step.timers) timers.set(id, yield* TimerStream.open(checkpoints, step, id, tables.assignment))
  const visitors = step.visitors.map((visitor) => new KeyVisitor(checkpoints, step, visitor, tables.assignment))
  return new TransformStage({
    worker,
    inputs,
    timers,
    visitors,
    states: new States(step, tables),
  })
})

const openCaches = Effect.fnUntraced(function* (
  { store }: CheckpointStore,
  { plan, tables: opened, assignment }: Blueprint<unknown>,
): Effect.fn.Return<Tables, StoreError> {
  const all = plan.steps.flatMap((step) => step.tables)
  const budget = (): number => portionOf(assignment, plan.cacheBytes / all.length)
  const written = new Map<string, StateCache>()
  for (const { path } of all.filter(Plan.isWritten)) {
    written.set(path, yield* StateCache.open(store, path, opened.get(path)!.schema, budget))
  }
  const ofSources = plan.steps.flatMap(({ source, tables }) => (source ? tables.filter(Plan.isWritten) : []))
  return { store, opened, written, budget, assignment, byPartition: new Set(ofSources.map(({ path }) => path)) }
})

/** For a source of reference data, the inboxes downstream of it. */
const referencePath = (
  plan: Plan.Plan,
  source: Plan.Step,
  channels: ReadonlyMap<string, Channel>,
): ReadonlyArray<Inbox> | undefined =>
  referenceFlow(plan, source)?.steps.flatMap(({ outputs }) =>
    [...outputs.keys()].flatMap((id) => channels.get(id)!.inboxes),
  )

const forShard = (sink: Sink.Sink, assignment: ShardAssignment | undefined): Sink.Sink =>
  assignment === undefined ? sink : { open: (options) => sink.open({ ...options, shard: assignment.shard }) }

export const assemble = Effect.fnUntraced(function* <E>(
  checkpoints: CheckpointStore,
  blueprint: Blueprint<E>,
): Effect.fn.Return<Topology<E>, StoreError | InputError | OutputError, Scope.Scope> {
  const { plan, wiring, processes, setsBadRowsAside, replay, assignment } = blueprint
  const box = new DeadLetterWriter(checkpoints, seriesOf(assignment))
  const numbering = openNumbering(checkpoints, seriesOf(assignment))
  const placement = new Placement(assignment)
  const streamIds = plan.steps.flatMap((step) => [...step.outputs.keys()])
  const channels = new Map(streamIds.map((id) => [id, new Channel(id, numbering)]))

  const tables = yield* openCaches(checkpoints, blueprint)
  const sources: Array<SourceStage<E>> = []
  const transforms: Array<TransformStage<E>> = []
  for (const step of plan.steps) {
    const own = wiring.sources.get(step.id)!
    const worker = new HandlerRunner(step, channels, { process: processes.get(step.id), box, setsBadRowsAside })
    if (own.size === 0) transforms.push(yield* openTransform(checkpoints, tables, worker, channels, placement))
    else sources.push(yield* SourceStage.open(checkpoints, worker, new States(step, tables), own, blueprint))
  }
  if (setsBadRowsAside) placement.setAsideIn(box)
  for (const stage of sources) stage.referencePath = referencePath(plan, stage.worker.step, channels)
  // Sinks come last, so that a run which is refused for its input leaves no output file behind.
  const outlets: Array<Outbox | CommittedOutput> = []
  for (const { id, streamId, sink } of wiring.sinks) {
    const channel = channels.get(streamId)!
    const outlet =
      "open" in sink
        ? yield* Outbox.open(
            checkpoints,
            `sink/${id}`,
            streamId,
            plan.streams.get(streamId)!,
            forShard(sink, assignment),
          )
        : new CommittedOutput(channel, yield* sink.openInCommit)
    channel.outlets.push(outlet)
    outlets.push(outlet)
  }
  const outboxes = outlets.filter((outlet) => outlet instanceof Outbox)

  const inboxes = transforms.flatMap(({ parts }) => parts.inputs.map(({ inbox }) => inbox))
  const timers = transforms.flatMap(({ parts }) => [...parts.timers.values()])
  const visitors = transforms.flatMap(({ parts }) => parts.visitors)
  const participants = [
    numbering,
    box,
    ...sources,
    ...inboxes,
    ...timers,
    ...visitors,
    ...tables.written.values(),
    ...outlets,
  ]
  const replayed = [...sources, ...transforms.map((stage) => placement.guardReplay(stage))]
  const replayer = replay && new Replayer(checkpoints, box, replay, replayed)
  return { sources, transforms, channels, inboxes, timers, visitors, outboxes, box, replayer, participants, placement }
})
