import * as Effect from "effect/Effect"
import type { Input } from "./data.ts"
import type * as Cell from "../../Cell.ts"
import type { IllegalArgument, IllegalState } from "../../Errors.ts"
import type { FlowStream } from "../../FlowStreams.ts"
import * as Names from "../../Names.ts"
import type * as OutputCollector from "../../OutputCollector.ts"
import * as UnixTime from "../../UnixTime.ts"
import { refuse, rethrowAt } from "../failures.ts"
import type { Bindings } from "./Bindings.ts"
import { thrown } from "./effects.ts"
import type { Lane } from "./Invocation.ts"

/** The `OutputCollector` of one lane. It refuses at once what a Flow worker would fail the epoch for. */
export class LaneCollector implements OutputCollector.Service {
  readonly #bindings: Bindings
  readonly #lane: Lane

  constructor(bindings: Bindings, lane: Lane) {
    this.#bindings = bindings
    this.#lane = lane
  }

  addMessage<Id extends string, A>(
    stream: FlowStream<Id, A>,
    payload: A,
    options?: OutputCollector.MessageOptions,
  ): Effect.Effect<void, IllegalArgument | IllegalState> {
    return Effect.suspend(() => {
      try {
        const invocation = this.#lane.running
        const row = this.#encode(stream, payload)
        const eventTime = this.#eventTime(stream.id, invocation.parents, options?.eventTime)
        invocation.addMessage({ streamId: stream.id, row, eventTime })
        return Effect.void
      } catch (error) {
        return thrown(error)
      }
    })
  }

  addTimer(timer: OutputCollector.NewTimer): Effect.Effect<void, IllegalArgument | IllegalState> {
    return Effect.suspend(() => {
      try {
        const invocation = this.#lane.running
        const streamId = this.#timerStream(timer.streamId)
        const trigger = this.#time("the timer's trigger", timer.trigger)
        if (trigger === 0) refuse(`${this.#bindings.place}: a timer's trigger cannot be 0`)
        const eventTime = this.#eventTime(streamId, invocation.parents, timer.eventTime)
        invocation.addTimer({ streamId, key: invocation.parents[0].key, trigger, eventTime })
        return Effect.void
      } catch (error) {
        return thrown(error)
      }
    })
  }

  #encode(stream: FlowStream, payload: unknown): Cell.Row {
    const codec = this.#bindings.output(stream)
    try {
      return codec.encode(payload)
    } catch (error) {
      return rethrowAt(`${this.#bindings.place}, stream "${stream.id}"`, error)
    }
  }

  #timerStream(streamId: string | undefined): string {
    const { place, setup } = this.#bindings
    const known = setup.timerStreams
    if (streamId === undefined ? known.length === 1 : known.includes(streamId)) return streamId ?? known[0]
    if (known.length === 0) return refuse(`${place} sets a timer, but has no timer_streams in the spec`)
    if (streamId === undefined) return refuse(`${place} has several timer streams; give one of ${known.join(", ")}`)
    return refuse(`${place} has no timer stream ${JSON.stringify(streamId)}. ${Names.hint(streamId, known)}`)
  }

  #time(what: string, value: number): UnixTime.UnixTime {
    try {
      return UnixTime.make(value)
    } catch (error) {
      return rethrowAt(`${this.#bindings.place}, ${what}`, error)
    }
  }

  /** The time given, or else the earliest among the parents that the stream may depend on. */
  #eventTime(streamId: string, parents: ReadonlyArray<Input>, given: number | undefined): UnixTime.UnixTime {
    const allowed = this.#bindings.setup.dependencies.get(streamId) ?? []
    let earliest: UnixTime.UnixTime | undefined
    for (const parent of parents) {
      if (allowed.includes(parent.streamId) && (earliest === undefined || parent.eventTime < earliest)) {
        earliest = parent.eventTime
      }
    }
    if (earliest === undefined) return this.#refuseDependency(streamId, parents[0].streamId)
    return given === undefined ? earliest : this.#time("the event time", given) || earliest
  }

  #refuseDependency(streamId: string, parentId: string): never {
    const also = streamId === parentId ? ", and set allow_timer_self_dependency" : ""
    return refuse(
      `${this.#bindings.place} adds to "${streamId}" while handling "${parentId}", which the spec does not allow. ` +
        `List "${parentId}" under "${streamId}" in streams_dependency${also}.`,
    )
  }
}
