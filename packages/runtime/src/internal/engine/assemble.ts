// Builds the running parts of a pipeline from its plan and from what its store holds.
import type { Plan } from "@weir/spec"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { InputError, OutputError, StoreError } from "../../Errors.ts"
import { Channel, type Numbering } from "./Channel.ts"
import { Inbox } from "./Inbox.ts"
import type { Durable, Ledger } from "./Ledger.ts"
import { Outbox } from "./Outbox.ts"
import { SourceStage } from "./SourceStage.ts"
import { StateCache } from "./StateCache.ts"
import type { OpenedTable } from "./tables.ts"
import { TimerStream } from "./TimerStream.ts"
import { TransformStage } from "./TransformStage.ts"
import type { Wiring } from "./wiring.ts"
import { Worker } from "./Worker.ts"

export interface Blueprint<E> {
  readonly plan: Plan.Plan<E>
  readonly wiring: Wiring
  readonly tables: ReadonlyMap<string, OpenedTable>
  readonly leaveOpen: boolean
}

export interface Topology<E> {
  readonly sources: ReadonlyArray<SourceStage<E>>
  readonly transforms: ReadonlyArray<TransformStage<E>>
  readonly channels: ReadonlyMap<string, Channel>
  readonly inboxes: ReadonlyArray<Inbox>
  readonly timers: ReadonlyArray<TimerStream>
  readonly outboxes: ReadonlyArray<Outbox>
  readonly durables: ReadonlyArray<Durable>
}

const NUMBERING_MARK = "last-message"

const openNumbering = (ledger: Ledger): Numbering & Durable => ({
  last: ledger.claim<number>(NUMBERING_MARK) ?? 0,
  pendingBytes: 0,
  flush(draft) {
    draft.passengers.set(NUMBERING_MARK, this.last)
  },
})

const openTransform = Effect.fnUntraced(function* <E>(
  ledger: Ledger,
  { plan, tables }: Blueprint<E>,
  step: Plan.Step<E>,
  channels: ReadonlyMap<string, Channel>,
): Effect.fn.Return<TransformStage<E>, StoreError> {
  const inputs = []
  for (const [streamId, schema] of step.setup.inputs) {
    const name = `inbox/${step.id}/${streamId}`
    const inbox = yield* Inbox.open(ledger, {
      name,
      streamId,
      schema,
      keys: step.keys,
      capacity: step.dynamic.max_rows_per_batch,
    })
    const channel = channels.get(streamId)!
    channel.inboxes.push(inbox)
    inputs.push({ inbox, channel })
  }
  const timers = new Map<string, TimerStream>()
  for (const id of step.setup.timerStreams) timers.set(id, yield* TimerStream.open(ledger, step, id))
  const states = new Map<string, StateCache>()
  for (const { stateName, path } of step.tables) {
    states.set(
      stateName,
      yield* StateCache.open(ledger.store, path, tables.get(path)!.schema, plan.cacheBytes / tables.size),
    )
  }
  return new TransformStage({ worker: new Worker(step, channels), inputs, timers, states })
})

export const assemble = Effect.fnUntraced(function* <E>(
  ledger: Ledger,
  blueprint: Blueprint<E>,
): Effect.fn.Return<Topology<E>, StoreError | InputError | OutputError, Scope.Scope> {
  const { plan, wiring, leaveOpen } = blueprint
  const numbering = openNumbering(ledger)
  const streamIds = plan.steps.flatMap((step) => step.spec.output_stream_ids)
  const channels = new Map(streamIds.map((id) => [id, new Channel(id, numbering)]))

  const sources: Array<SourceStage<E>> = []
  const transforms: Array<TransformStage<E>> = []
  for (const step of plan.steps) {
    const own = wiring.sources.get(step.id)!
    if (own.size > 0) sources.push(yield* SourceStage.open(ledger, new Worker(step, channels), own, leaveOpen))
    else transforms.push(yield* openTransform(ledger, blueprint, step, channels))
  }
  // Sinks come last, so that a run which is refused for its input leaves no output file behind.
  const outboxes: Array<Outbox> = []
  for (const [id, sink] of wiring.sinks) {
    outboxes.push((channels.get(id)!.outbox = yield* Outbox.open(ledger, id, plan.streams.get(id)!, sink)))
  }

  const inboxes = transforms.flatMap(({ parts }) => parts.inputs.map(({ inbox }) => inbox))
  const timers = transforms.flatMap(({ parts }) => [...parts.timers.values()])
  const states = transforms.flatMap(({ parts }) => [...parts.states.values()])
  const durables = [numbering, ...sources, ...inboxes, ...timers, ...states, ...outboxes]
  return { sources, transforms, channels, inboxes, timers, outboxes, durables }
})
