// Takes the reply to a batch, and throws a `Violation` at whatever would fail a job or abort a worker.
import type { OutputCollector } from "@weir/core"
import { ByteString } from "@weir/yson"
import { type Proto, rule } from "./protocol.ts"
import { type Batch, type Input, inputsOf, jobStreams, type Shape, sortedByName, type Stored } from "./request.ts"
import { checkValue, decodeRow, encodeRow, LARGEST_VALUE, lengthOf, type Row } from "./rows.ts"

interface Output {
  readonly stream: string
  readonly row: Row
  readonly eventTime: number
  readonly distribute: boolean
  readonly suffix: OutputCollector.IdSuffix
}

interface NewTimer {
  readonly stream: string
  readonly key: Row
  readonly trigger: number
  readonly eventTime: number
}

interface Group {
  readonly parents: ReadonlyArray<Input>
  readonly messages: ReadonlyArray<Output>
  readonly timers: ReadonlyArray<NewTimer>
}

interface Change {
  readonly state: string
  readonly key: Row
  /** `null` where the value is cleared. */
  readonly value: Stored | null
}

export interface Outcome {
  readonly groups: ReadonlyArray<Group>
  readonly changes: ReadonlyArray<Change>
}

const LATEST_TIME = 4_102_434_000

/** About what a worker's message takes before its ids and its row. */
const MESSAGE_BYTES = 128

const keyText = (key: Row): string => encodeRow(key).toString("hex")

const eventTimeOf = ({ spec }: Shape, stream: string, parents: ReadonlyArray<Input>, given: bigint | undefined) => {
  const kept = parents.filter((parent) => spec.dependencies[stream].includes(parent.stream))
  rule(kept.length > 0, `an output to ${stream} has no parent that it may depend on`)
  rule(!spec.needsOneParent || kept.length === 1, "a Swift output has several parents")
  const time = Number(given ?? 0) || kept.reduce((least, { eventTime }) => Math.min(least, eventTime), Infinity)
  rule(time > 0 && time <= LATEST_TIME, `the event time ${time} is out of range`)
  return time
}

const readSuffix = ({ mode = 0, user_defined: text }: Proto = {}): Output["suffix"] => {
  if (mode === 0 || mode === 1) return mode === 0 ? "sequenceNumber" : "payloadHash"
  rule(mode === 2 && text?.length > 0, "an id suffix has no text")
  return { text: ByteString.fromBytes(text) }
}

const readMessages = (shape: Shape, streams: Array<Proto>, parents: Array<Input>, group: Proto): Array<Output> => {
  for (const list of ["distribute", "suffixes"]) {
    rule([0, group.messages.length].includes(group[list].length), `${list} is not as long as the messages`)
  }
  return group.messages.map((message: Proto, index: number): Output => {
    const stream = streams.find((each) => each.stream_spec_id === message.stream_spec_id)?.stream_id
    rule(shape.spec.outputs.includes(stream), `the stream_spec_id ${message.stream_spec_id} is not an output's`)
    const { columns } = shape.streams[stream]
    const row = decodeRow(message.payload)
    rule(row.length === columns.length, `a message of ${stream} has ${row.length} values`)
    const eventTime = eventTimeOf(shape, stream, parents, message.event_timestamp)
    const idBytes = parents[0].id.length + 2 * stream.length + (group.suffixes[index]?.user_defined?.length ?? 32)
    const bytes = row.reduce<number>((sum, value) => sum + 16 + lengthOf(value), MESSAGE_BYTES + idBytes)
    rule(bytes <= LARGEST_VALUE, "a message is too big")
    columns.forEach((column, position) => checkValue(column, row[position]))
    const distribute = group.distribute[index] ?? true
    return { stream, row, eventTime, distribute, suffix: readSuffix(group.suffixes[index]) }
  })
}

const readTimer = (shape: Shape, parents: Array<Input>, timer: Proto): NewTimer => {
  const { kind, timerStreams } = shape.spec
  rule(kind === "transform", `a ${kind} computation sets a timer`)
  const stream = timer.stream_id || (timerStreams.length === 1 ? timerStreams[0] : undefined)
  rule(timerStreams.includes(stream), "a timer names no timer stream")
  rule(new Set(parents.map(({ key }) => keyText(key))).size === 1, "a timer's parents do not have one key")
  const trigger = Number(timer.trigger_timestamp)
  rule(trigger > 0 && trigger <= LATEST_TIME, `a timer's trigger, ${trigger}, is not a time in seconds`)
  return { stream, key: parents[0].key, trigger, eventTime: eventTimeOf(shape, stream, parents, timer.event_timestamp) }
}

const readValue = (shape: Shape, state: Proto, item: Proto, loaded: Stored | undefined): Stored | null => {
  const table = shape.tables[state.name]
  if (item.reset) return null
  if (typeof table === "string") return item.state ?? Buffer.alloc(0)
  rule(item.state?.length > 0, `the state ${state.name} is empty and not reset`)
  if (table === undefined) return item.state
  const { columns } = sortedByName(table)
  const row = decodeRow(item.state)
  if (row.every((value) => value === null)) return null
  rule(row.length === columns.length, `a row of the state ${state.name} has ${row.length} values`)
  // Only the columns that differ are written, and so only they are checked.
  columns.forEach((column, index) => {
    const before = (loaded as Record<string, any> | undefined)?.[column.name]
    if (before === undefined || keyText([before]) !== keyText([row[index]])) checkValue(column, row[index])
  })
  return Object.fromEntries(columns.map(({ name }, index) => [name, row[index]]))
}

const readChanges = (shape: Shape, batch: Batch, declared: ReadonlyArray<string>, states: Array<Proto>) => {
  const keys = new Map(states.length === 0 ? [] : inputsOf(batch).map(({ key }) => [keyText(key), key]))
  return states.flatMap((state) => {
    rule(declared.includes(state.name), `the state ${state.name} is not declared`)
    const format = typeof shape.tables[state.name] === "string" ? 1 : 0
    rule((state.format ?? 0) === format, `the state ${state.name} is in another format`)
    return state.items.map((item: Proto): Change => {
      const key = keys.get(item.key.toString("hex"))
      rule(key, `the state ${state.name} has a key that no input has`)
      return { state: state.name, key, value: readValue(shape, state, item, batch.load(state.name, key)) }
    })
  })
}

export const readReply = (shape: Shape, batch: Batch, request: Proto, data: Proto | undefined): Outcome => {
  const { output = [], internal_states: internal = [], external_states: external = [] } = data ?? {}
  const streams = request.streams.length > 0 ? request.streams : jobStreams(shape)
  const byId = new Map(inputsOf(batch).map((input) => [input.id, input]))
  const groups = output.map((group: Proto): Group => {
    const parents = group.parent_ids.map((id: Buffer) => byId.get(ByteString.fromBytes(id)))
    rule(!parents.includes(undefined), "a parent is not an input of the batch")
    return {
      parents,
      messages: readMessages(shape, streams, parents, group),
      timers: group.timers.map((timer: Proto) => readTimer(shape, parents, timer)),
    }
  })
  const changes = [
    ...readChanges(shape, batch, shape.spec.internalStates, internal),
    ...readChanges(shape, batch, shape.spec.managers, external),
  ]
  return { groups, changes }
}
