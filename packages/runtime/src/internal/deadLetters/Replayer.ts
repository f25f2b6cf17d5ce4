import { IllegalArgument, Key, type UnixTime } from "@weir/core"
import { type Batch, Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { type HandlerError, InputError, type StoreError } from "../../Errors.ts"
import * as RowFormat from "../../RowFormat.ts"
import type { DeadLetterWriter } from "./DeadLetterWriter.ts"
import { type DeadLetter, fromMap, readPage } from "./deadLetterTable.ts"
import { Envelope } from "../steps/Envelope.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"

/** Which dead letters to hand to their computations again, before any new input. */
export interface Replay {
  /** By default, all. */
  readonly ids?: ReadonlyArray<number> | undefined
  /** By id, a row as a JSON object, in place of the letter's own. A row that could not be read needs one. */
  readonly rows?: ReadonlyMap<number, string> | undefined
}

export type Inputs = Pick<Batch.Request, "messages" | "timers" | "visits">

export interface ReplayStage<E> {
  readonly worker: { readonly step: Plan.Step }
  run(inputs: Inputs, nowMillis: number): Effect.Effect<void, HandlerError<E> | InputError | StoreError>
}

/** It lasts for the run, so that a letter which fails again, under a new id, is not replayed after a reload. */
export interface ReplayOrder extends Replay {
  lastId?: number
}

const LETTERS_IN_AN_EPOCH = 100

const refuse = (message: string): never => {
  throw new IllegalArgument({ message })
}

const idOf = (letterId: number): string => `dead-letter:${letterId}`

/** Its number is its letter's id. It waits in no inbox, where numbers set the order. */
class ReplayedMessage extends Envelope {
  override get id(): string {
    return idOf(this.number)
  }
}

/** Throws `IllegalArgument` if the letter does not fit the pipeline as it is now. */
const inputsOf = (step: Plan.Step, letter: DeadLetter, json: string | undefined, now: number): Inputs => {
  const { kind, streamId, payload, position, original } = letter
  const [setup, keys, { visitors }] = [Plan.setupOf(step), Plan.keysOf(step), step]
  const systemTime = now as UnixTime.UnixTime
  const eventTime = (letter.eventTime ?? now) as UnixTime.UnixTime
  const key = keys.fromPlain(fromMap(keys.plainSchema, letter.key))
  const none: Inputs = { messages: [], timers: [], visits: [] }
  const input = { id: idOf(letter.id), streamId, key, eventTime, systemTime }
  const gone = `the computation has no stream "${streamId}" any more`
  if (kind === "timer" || kind === "visit") {
    if (json !== undefined) refuse(`it is a ${kind}, which has no row`)
    if (![...setup.timerStreams, ...visitors.map((visitor) => visitor.streamId)].includes(streamId)) refuse(gone)
    const timer = { ...input, trigger: letter.trigger as UnixTime.UnixTime }
    return kind === "timer" ? { ...none, timers: [timer] } : { ...none, visits: [input] }
  }
  const schema = setup.inputs.get(streamId) ?? refuse(gone)
  const row =
    json === undefined
      ? fromMap(schema, payload ?? refuse("its row could not be read, so it needs a mended one"))
      : Result.getOrThrowWith(RowFormat.fromJson(schema)(json), (error) => error)
  const ownKey = setup.isSource ? key : Key.extractor(keys, schema)(row)
  const origin = {
    locate: () => position ?? `dead letter ${letter.id}`,
    original: original ? () => original : undefined,
  }
  return {
    ...none,
    messages: [new ReplayedMessage(streamId, row, ownKey, eventTime, systemTime, letter.id, origin, 0)],
  }
}

/** Runs dead letters again. Each leaves the table in the commit that holds its effects. */
export class Replayer<E> {
  /** How many were replayed since the tally last took them. */
  replayed = 0
  isDone = false
  readonly #checkpoints: CheckpointStore
  readonly #box: DeadLetterWriter
  readonly #order: ReplayOrder
  readonly #stages: ReadonlyArray<ReplayStage<E>>
  #after = 0

  constructor(
    checkpoints: CheckpointStore,
    box: DeadLetterWriter,
    order: ReplayOrder,
    stages: ReadonlyArray<ReplayStage<E>>,
  ) {
    this.#checkpoints = checkpoints
    this.#box = box
    this.#order = order
    this.#stages = stages
    order.lastId ??= box.lastId
  }

  replaySome(nowMillis: number): Effect.Effect<void, HandlerError<E> | InputError | StoreError> {
    return Effect.gen({ self: this }, function* () {
      const { store, lease } = this.#checkpoints
      const { ids, rows, lastId } = this.#order
      const page = yield* readPage(store, lease.pipeline, { shard: lease.shard, id: this.#after }, LETTERS_IN_AN_EPOCH)
      const due = page.filter(({ letter }) => letter.shard === lease.shard && letter.id <= lastId!)
      this.isDone = due.length < LETTERS_IN_AN_EPOCH
      for (const stored of due) {
        const { id, computationId } = stored.letter
        this.#after = id
        if (ids?.includes(id) === false) continue
        const stage = this.#stages.find(({ worker }) => worker.step.id === computationId)
        const inputs = Result.try(() => {
          const { worker } = stage ?? refuse(`the pipeline has no computation "${computationId}" any more`)
          return inputsOf(worker.step, stored.letter, rows?.get(id), Math.floor(nowMillis / 1000))
        })
        if (Result.isFailure(inputs)) {
          if (!(inputs.failure instanceof IllegalArgument)) return yield* Effect.die(inputs.failure)
          const message = `Dead letter ${id} cannot be replayed, and is kept: ${inputs.failure.message}.`
          yield* ids === undefined ? Effect.logWarning(message) : Effect.fail(new InputError({ message }))
          continue
        }
        yield* stage!.run(inputs.success, nowMillis)
        this.#box.remove(stored)
        this.replayed++
      }
    })
  }
}
