// Builds the running parts of a pipeline from its plan and from what its store holds.
import type { Batch } from "@weir/core"
import { Plan } from "@weir/spec"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { InputError, OutputError, StoreError } from "../../Errors.ts"
import type * as Sink from "../../Sink.ts"
import { Placement } from "../sharing/Placement.ts"
import { portionOf, type Seat, type Series, seriesOf } from "../sharing/Seat.ts"
import type { Monitor } from "../status/Monitor.ts"
import { Channel, type Numbering } from "./Channel.ts"
import { CommittedOutput } from "./CommittedOutput.ts"
import { DeadLetterBox } from "./DeadLetterBox.ts"
import { Inbox } from "./Inbox.ts"
import { KeyVisitor } from "./KeyVisitor.ts"
import type { Durable, Ledger } from "./Ledger.ts"
import type { CommitBudget } from "./commitBudget.ts"
import { Outbox } from "./Outbox.ts"
import { referenceFlow } from "./referenceData.ts"
import { Replayer, type ReplayOrder } from "./Replayer.ts"
import { type SourceOptions, SourceStage } from "./SourceStage.ts"
import { StateCache } from "./StateCache.ts"
import { States, type Tables } from "./States.ts"
import type { OpenedTable } from "./tables.ts"
import { TimerStream } from "./TimerStream.ts"
import { TransformStage } from "./TransformStage.ts"
import type { Wiring } from "./wiring.ts"
import { Worker } from "./Worker.ts"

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
  readonly box: DeadLetterBox
  readonly replayer: Replayer<E> | undefined
  readonly durables: ReadonlyArray<Durable>
  readonly placement: Placement
}

const NUMBERING_MARK = "last-message"

const openNumbering = (ledger: Ledger, { last, step }: Series): Numbering & Durable => ({
  last: ledger.claim<number>(NUMBERING_MARK) ?? last,
  step,
  pendingBytes: 0,
  flush(draft) {
    draft.passengers.set(NUMBERING_MARK, this.last)
  },
})

const openTransform = Effect.fnUntraced(function* <E>(
  ledger: Ledger,
  tables: Tables,
  worker: Worker<E>,
  channels: ReadonlyMap<string, Channel>,
  placement: Placement,
): Effect.fn.Return<TransformStage<E>, StoreError> {
  const { step } = worker
  const inputs = []
  for (const [streamId, schema] of step.setup.inputs) {
    const name = `inbox/${step.id}/${streamId}`
    const inbox = yield* Inbox.open(ledger, {
      name,
      streamId,
      schema,
      keys: step.keys,
      capacity: step.dynamic.max_rows_per_batch,
      admits: placement.gateOf(step),
    })
    const channel = channels.get(streamId)!
    channel.inboxes.push(inbox)
    inputs.push({ inbox, channel })
  }
  const timers = new Map<string, TimerStream>()
  for (const id of step.setup.timerStreams) timers.set(id, yield* TimerStream.open(ledger, step, id, tables.seat))
  const visitors = step.visitors.map((visitor) => new KeyVisitor(ledger, step, visitor, tables.seat))
  return new TransformStage({
    worker,
    inputs,
    timers,
    visitors,
    states: new States(step, tables),
  })
})

const openCaches = Effect.fnUntraced(function* (
  { store }: Ledger,
  { plan, tables: opened, seat }: Blueprint<unknown>,
): Effect.fn.Return<Tables, StoreError> {
  const all = plan.steps.flatMap((step) => step.tables)
  const budget = (): number => portionOf(seat, plan.cacheBytes / all.length)
  const written = new Map<string, StateCache>()
  for (const { path } of all.filter(Plan.isWritten)) {
    written.set(path, yield* StateCache.open(store, path, opened.get(path)!.schema, budget))
  }
  const ofSources = plan.steps.flatMap(({ setup, tables }) => (setup.isSource ? tables.filter(Plan.isWritten) : []))
  return { store, opened, written, budget, seat, byPartition: new Set(ofSources.map(({ path }) => path)) }
})

/** For a source of reference data, the inboxes downstream of it. */
const referencePath = (
  plan: Plan.Plan,
  source: Plan.Step,
  channels: ReadonlyMap<string, Channel>,
): ReadonlyArray<Inbox> | undefined =>
  referenceFlow(plan, source)?.steps.flatMap(({ spec }) =>
    spec.output_stream_ids.flatMap((id) => channels.get(id)!.inboxes),
  )

const forShard = (sink: Sink.Sink, seat: Seat | undefined): Sink.Sink =>
  seat === undefined ? sink : { open: (options) => sink.open({ ...options, shard: seat.shard }) }

export const assemble = Effect.fnUntraced(function* <E>(
  ledger: Ledger,
  blueprint: Blueprint<E>,
): Effect.fn.Return<Topology<E>, StoreError | InputError | OutputError, Scope.Scope> {
  const { plan, wiring, processes, setsBadRowsAside, replay, seat } = blueprint
  const box = new DeadLetterBox(ledger, seriesOf(seat))
  const numbering = openNumbering(ledger, seriesOf(seat))
  const placement = new Placement(seat)
  const streamIds = plan.steps.flatMap((step) => step.spec.output_stream_ids)
  const channels = new Map(streamIds.map((id) => [id, new Channel(id, numbering)]))

  const tables = yield* openCaches(ledger, blueprint)
  const sources: Array<SourceStage<E>> = []
  const transforms: Array<TransformStage<E>> = []
  for (const step of plan.steps) {
    const own = wiring.sources.get(step.id)!
    const worker = new Worker(step, channels, { process: processes.get(step.id), box, setsBadRowsAside })
    if (own.size === 0) transforms.push(yield* openTransform(ledger, tables, worker, channels, placement))
    else sources.push(yield* SourceStage.open(ledger, worker, new States(step, tables), own, blueprint))
  }
  if (setsBadRowsAside) placement.setAsideIn(box)
  for (const stage of sources) stage.referencePath = referencePath(plan, stage.worker.step, channels)
  // Sinks come last, so that a run which is refused for its input leaves no output file behind.
  const outlets: Array<Outbox | CommittedOutput> = []
  for (const { id, streamId, sink } of wiring.sinks) {
    const channel = channels.get(streamId)!
    const outlet =
      "open" in sink
        ? yield* Outbox.open(ledger, `sink/${id}`, streamId, plan.streams.get(streamId)!, forShard(sink, seat))
        : new CommittedOutput(channel, yield* sink.openInCommit)
    channel.outlets.push(outlet)
    outlets.push(outlet)
  }
  const outboxes = outlets.filter((outlet) => outlet instanceof Outbox)

  const inboxes = transforms.flatMap(({ parts }) => parts.inputs.map(({ inbox }) => inbox))
  const timers = transforms.flatMap(({ parts }) => [...parts.timers.values()])
  const visitors = transforms.flatMap(({ parts }) => parts.visitors)
  const durables = [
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
  const replayer = replay && new Replayer(ledger, box, replay, replayed)
  return { sources, transforms, channels, inboxes, timers, visitors, outboxes, box, replayer, durables, placement }
})
