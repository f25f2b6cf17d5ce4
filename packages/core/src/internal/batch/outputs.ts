// Takes a handler's messages and timers, and refuses at once what a Flow worker would fail the epoch for.
import * as Cell from "../../Cell.ts"
import type { FlowStream } from "../../FlowStreams.ts"
import type { Keyed } from "../../Input.ts"
import * as Limits from "../../Limits.ts"
import * as Names from "../../unstable/Names.ts"
import type { IdSuffix, MessageOptions, NewTimer, Parents } from "../../OutputCollector.ts"
import * as UnixTime from "../../UnixTime.ts"
import { refuse, rethrowAt } from "../failures.ts"
import type { Bindings } from "./Bindings.ts"
import type { Input } from "./data.ts"
import { KeyedInput } from "./inputs.ts"
import type { Invocation } from "./Invocation.ts"

const encode = (bindings: Bindings, stream: FlowStream, payload: unknown): Cell.Row => {
  const codec = bindings.output(stream)
  try {
    return codec.encode(payload)
  } catch (error) {
    return rethrowAt(`${bindings.place}, stream "${stream.id}"`, error)
  }
}

const timerStream = ({ place, setup }: Bindings, streamId: string | undefined): string => {
  const known = setup.timerStreams
  if (streamId === undefined ? known.length === 1 : known.includes(streamId)) return streamId ?? known[0]
  if (known.length === 0) return refuse(`${place} sets a timer, but has no timer_streams in the spec`)
  if (streamId === undefined) return refuse(`${place} has several timer streams; give one of ${known.join(", ")}`)
  return refuse(`${place} has no timer stream ${JSON.stringify(streamId)}. ${Names.hint(streamId, known)}`)
}

const checkTime = (bindings: Bindings, what: string, value: number): UnixTime.UnixTime => {
  try {
    return UnixTime.make(value)
  } catch (error) {
    return rethrowAt(`${bindings.place}, ${what}`, error)
  }
}

const checkIdSuffix = ({ place }: Bindings, suffix: IdSuffix): void => {
  if (suffix === "sequenceNumber" || suffix === "payloadHash") return
  if (typeof suffix?.text === "string" && suffix.text !== "" && suffix.text.isWellFormed()) return
  refuse(`${place}: idSuffix must be "sequenceNumber", "payloadHash", or { text } with text that is not empty`)
}

const refuseDependency = ({ place }: Bindings, streamId: string, parentId: string): never => {
  const also = streamId === parentId ? ", and set allow_timer_self_dependency" : ""
  return refuse(
    `${place} adds to "${streamId}" while handling "${parentId}", which the spec does not allow. ` +
      `List "${parentId}" under "${streamId}" in streams_dependency${also}.`,
  )
}

/** All that an output takes from its parents. */
export interface Lineage {
  /** Of each stream, the parent with the earliest event time. */
  readonly earliest: ReadonlyArray<Input>
  readonly hasOneKey: boolean
}

export const lineageOf = (parents: ReadonlyArray<Input>): Lineage => {
  const earliest = new Map<string, Input>()
  for (const parent of parents) {
    if (parent.eventTime < (earliest.get(parent.streamId)?.eventTime ?? Infinity)) earliest.set(parent.streamId, parent)
  }
  const { plain } = parents[0].key
  return { earliest: [...earliest.values()], hasOneKey: parents.every(({ key }) => Cell.sameRows(key.plain, plain)) }
}

/** The time given, or else the earliest among the parents that the stream may depend on. */
const eventTimeOf = (
  invocation: Invocation,
  streamId: string,
  parents: ReadonlyArray<Input>,
  given: number | undefined,
): UnixTime.UnixTime => {
  const { bindings } = invocation.batch
  const allowed = bindings.setup.dependencies.get(streamId) ?? []
  let earliest: UnixTime.UnixTime | undefined
  for (const parent of parents.length === 1 ? parents : invocation.lineage(parents).earliest) {
    if (allowed.includes(parent.streamId) && (earliest === undefined || parent.eventTime < earliest)) {
      earliest = parent.eventTime
    }
  }
  if (earliest === undefined) return refuseDependency(bindings, streamId, parents[0].streamId)
  return given === undefined ? earliest : checkTime(bindings, "the event time", given) || earliest
}

const parentsOf = (invocation: Invocation, given: Parents | undefined): ReadonlyArray<Input> => {
  invocation.assertRunning()
  if (given === undefined) return invocation.parents
  const list: ReadonlyArray<Keyed> = Array.isArray(given) ? given : [given]
  if (list.length === 0) refuse(`${invocation.batch.bindings.place}: an output needs at least one parent`)
  return list.map((keyed) => KeyedInput.unwrap(keyed, invocation.batch))
}

export const addMessage = (
  invocation: Invocation,
  stream: FlowStream,
  payload: unknown,
  options?: MessageOptions,
): void => {
  const parents = parentsOf(invocation, options?.parents)
  const { bindings } = invocation.batch
  if (++invocation.messageCount > Limits.outputsPerInput * invocation.parents.length) {
    refuse(`${bindings.place}: one input may give at most ${Limits.outputsPerInput} outputs`)
  }
  const row = encode(bindings, stream, payload)
  const eventTime = eventTimeOf(invocation, stream.id, parents, options?.eventTime)
  const distribute = options?.distribute !== false
  if (!distribute && !bindings.setup.isSource) refuse(`${bindings.place}: only a source can set distribute to false`)
  const idSuffix = options?.idSuffix
  if (idSuffix !== undefined) checkIdSuffix(bindings, idSuffix)
  invocation.keepMessage(parents, { streamId: stream.id, row, eventTime, distribute, idSuffix })
}

export const addTimer = (invocation: Invocation, timer: NewTimer): void => {
  const parents = parentsOf(invocation, timer.parents)
  const { bindings } = invocation.batch
  if (++invocation.timerCount > Limits.timersPerInput * invocation.parents.length) {
    refuse(`${bindings.place}: one input may set at most ${Limits.timersPerInput} timers`)
  }
  const streamId = timerStream(bindings, timer.streamId)
  const trigger = checkTime(bindings, "the timer's trigger", timer.trigger)
  if (trigger === 0) refuse(`${bindings.place}: a timer's trigger cannot be 0`)
  const eventTime = eventTimeOf(invocation, streamId, parents, timer.eventTime)
  const { key } = parents[0]
  if (parents.length > 1 && !invocation.lineage(parents).hasOneKey) {
    refuse(`${bindings.place}: a timer has one key, but its parents have several. Name them in its \`parents\``)
  }
  invocation.keepTimer(parents, { streamId, key, trigger, eventTime })
}
