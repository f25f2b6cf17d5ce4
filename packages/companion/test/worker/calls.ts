// Turns the calls that the engine has made into batches for a worker, and into the outcomes that these must have.
import type { Cell, Key } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import { ByteString } from "@weir/yson"
import type { Outcome } from "./reply.ts"
import type * as Worker from "./request.ts"
import { encodeRow, fromCell, fromCells, type Row, toCell, toCells, type Value } from "./rows.ts"

interface StateRow {
  readonly name: string
  readonly key: Key.Key
  readonly row: Cell.Row | null
}

/** A call of the engine's own, with the state that it could reach. */
export interface Recorded {
  readonly call: Batch.Call
  readonly watermarks: Batch.Watermarks
  readonly before: ReadonlyArray<StateRow>
  readonly after: ReadonlyArray<StateRow>
  readonly isRandom: boolean
  /** Whether the handler has asked for a watermark, or whether a message is late. */
  readonly usesWatermarks: boolean
}

const KINDS = ["message", "timer", "visit"]

const toSeconds = (millis: number): number => Math.floor(millis / 1000)
const keyRow = (key: Key.Key): Row => fromCells(key.layout.schema, key.cells)
const idOf = (name: string, key: Row): string => `${name} ${encodeRow(key).toString("hex")}`

const byId = (rows: ReadonlyArray<StateRow>): Map<string, StateRow> =>
  new Map(rows.map((each) => [idOf(each.name, keyRow(each.key)), each]))

/** Each row as the first call that could reach it found it. */
const loadedBy = (calls: ReadonlyArray<Recorded>) => byId(calls.flatMap(({ before }) => before).reverse())

export const statesOf = ({ tables }: Plan.Step, { parents, bindings, scope }: Batch.Call): Array<StateRow> =>
  tables.flatMap((table) => {
    const { stateName: name } = table
    const keys = parents.map((input) => (Plan.isWritten(table) ? input.key : bindings.joinKey(name)(input)))
    return keys.flatMap((key) => (key ? [{ name, key, row: scope.states.get(name)!.slot(key).row }] : []))
  })

/** A worker's batch has one set of watermarks, which has to suit all the calls that use them. */
const watermarksOf = (calls: ReadonlyArray<Recorded>): Batch.Watermarks | undefined =>
  calls.find(({ usesWatermarks }) => usesWatermarks)?.watermarks

/** In a worker's batch, messages come before timers and visits. */
const mayFollow = (batch: ReadonlyArray<Recorded>, next: Recorded): boolean => {
  const last = batch.at(-1)!
  const standsAlone = ({ call, isRandom }: Recorded): boolean =>
    isRandom || call.cause !== undefined || call.bindings.handler(call.kind).takesList
  return (
    ![last, next].some(standsAlone) &&
    KINDS.indexOf(last.call.kind) <= KINDS.indexOf(next.call.kind) &&
    (!next.usesWatermarks || watermarksOf(batch)?.looksLike(next.watermarks) !== false) &&
    !(next.call.kind === "timer" && batch.some(({ call }) => call.parents[0].id === next.call.parents[0].id))
  )
}

/** Cuts calls into the longest runs that a worker could have sent as one batch. */
export const inBatches = (calls: ReadonlyArray<Recorded>): Array<Array<Recorded>> => {
  const batches: Array<Array<Recorded>> = []
  for (const call of calls) {
    if (batches.length > 0 && mayFollow(batches.at(-1)!, call)) batches.at(-1)!.push(call)
    else batches.push([call])
  }
  return batches
}

export const toWorker = (shape: Worker.Shape, calls: ReadonlyArray<Recorded>): Worker.Batch => {
  const [{ call: first, watermarks }] = calls
  const loaded = loadedBy(calls)
  const inputsOf = (kind: Batch.Kind) => calls.flatMap(({ call }) => (call.kind === kind ? call.parents : []))
  const common = (input: Batch.Input): Worker.Input => ({
    id: input.id,
    stream: input.streamId,
    key: keyRow(input.key),
    eventTime: toSeconds(input.eventMillis),
    systemTime: toSeconds(input.systemMillis),
    joins: Object.fromEntries(
      Object.keys(shape.spec.joiners).map((name) => {
        const key = first.bindings.joinKey(name)(input)
        return [name, key && keyRow(key)]
      }),
    ),
  })
  return {
    messages: (inputsOf("message") as Array<Batch.Message>).map((each) => ({
      ...common(each),
      row: fromCells(shape.streams[each.streamId], each.row),
    })),
    timers: (inputsOf("timer") as Array<Batch.Timer>).map((each) => ({
      ...common(each),
      trigger: toSeconds(each.triggerMillis),
    })),
    visits: inputsOf("visit").map(common),
    watermarks: Object.fromEntries((watermarksOf(calls) ?? watermarks).event),
    load: (name, key) => {
      const { row } = loaded.get(idOf(name, key))!
      const table = shape.tables[name]
      if (row === null) return undefined
      return typeof table === "object"
        ? Object.fromEntries(table.columns.map(({ name, type }, at) => [name, fromCell(type, row[at])]))
        : Buffer.from(ByteString.toBytes(row[0] as string))
    },
  }
}

/** The outputs of a call. For one that has failed, that is its row in the dead-letter stream, if it has one. */
export const groupsOf = ({ kind, parents, cause, groups, bindings }: Batch.Call): ReadonlyArray<Batch.Group> =>
  cause === undefined ? groups : [Batch.deadLetterGroup(bindings, { kind, parents, cause }) ?? []].flat()

/** What the engine's calls have done, in the form of `actualOutcome`. */
export const expectedOutcome = (calls: ReadonlyArray<Recorded>) => {
  const loaded = loadedBy(calls)
  const changed = [...byId(calls.flatMap(({ after }) => after))].filter(([id, { row }]) => {
    const before = loaded.get(id)!.row
    return row === null || before === null ? row !== before : row.some((cell, at) => !Object.is(cell, before[at]))
  })
  return {
    groups: calls
      .flatMap(({ call }) => groupsOf(call))
      .map(({ parents, messages, timers }) => ({
        parents: parents.map(({ id }) => id),
        messages: messages.map(({ streamId, row, eventMillis, distribute, idSuffix = "sequenceNumber" }) => {
          return { stream: streamId, row, eventTime: toSeconds(eventMillis), distribute, suffix: idSuffix }
        }),
        timers: (timers as ReadonlyArray<Batch.OutputTimer>).map(({ streamId, key, triggerMillis, eventMillis }) => {
          return {
            stream: streamId,
            key: keyRow(key),
            trigger: triggerMillis / 1000,
            eventTime: toSeconds(eventMillis),
          }
        }),
      })),
    changes: Object.fromEntries(changed.map(([id, { row }]) => [id, row])),
  }
}

export const actualOutcome = ({ streams, tables }: Worker.Shape, { groups, changes }: Outcome) => {
  const toRow = (name: string, stored: Worker.Stored): Cell.Row =>
    Buffer.isBuffer(stored)
      ? [ByteString.fromBytes(stored)]
      : (tables[name] as (typeof streams)[string]).columns.map(({ name, type }) => toCell(type, stored[name] as Value))
  return {
    groups: groups.map(({ parents, messages, timers }) => ({
      parents: parents.map(({ id }) => id),
      messages: messages.map((message) => ({ ...message, row: toCells(streams[message.stream], message.row) })),
      timers,
    })),
    changes: Object.fromEntries(
      changes.map(({ state, key, value }) => [idOf(state, key), value && toRow(state, value)]),
    ),
  }
}
