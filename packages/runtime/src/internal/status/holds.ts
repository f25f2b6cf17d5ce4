// Follows a watermark upstream to what holds it, by the rules with which the stages move it.
import { Plan } from "@weir/core/unstable"
import { type Facts, findLocal, lowestBy, type PartitionFacts } from "./facts.ts"
import type { Hold, Partition } from "./model.ts"

type Clock = "event_time" | "system_time"

export const partitionOf = (shard: number, facts: PartitionFacts): Partition => ({
  computationId: facts.computationId,
  sourceId: facts.sourceId,
  shard,
  id: facts.id,
  name: facts.name,
  state: facts.state,
  watermark: (facts.state !== "closed" && facts.watermark) || null,
  latestEventTime: facts.latestEventTime || null,
  movedAt: facts.movedAt,
  unread: facts.unread,
})

const passing = (hold: Hold | null, streamId: string): Hold | null =>
  hold && { ...hold, through: [...hold.through, streamId] }

/** The holds of one shard. `null` stands for the clock. */
export class Holds {
  readonly #plan: Plan.Plan
  readonly #shard: number
  readonly #facts: Facts
  /** By clock and stream. The routes to a stream can double with each computation. */
  readonly #known = new Map<string, Hold | null>()
  /** The timer streams on the way here. What they watch may lead back to them, also through other computations. */
  readonly #followed = new Set<string>()

  constructor(plan: Plan.Plan, shard: number, facts: Facts) {
    this.#plan = plan
    this.#shard = shard
    this.#facts = facts
  }

  ofStream(streamId: string, clock: Clock = "event_time"): Hold | null {
    const id = `${clock}/${streamId}`
    if (!this.#known.has(id)) this.#known.set(id, this.#ofWriter(streamId, clock))
    return this.#known.get(id)!
  }

  /** What keeps the timers of a stream from becoming due. */
  ofTimers(step: Plan.Step, streamId: string): Hold | null {
    const { timeType: clock, watches } = Plan.timerStreamOf(step, streamId)
    const name = `${step.id}/${streamId}`
    if (clock === "current_time" || this.#followed.has(name)) return null
    this.#followed.add(name)
    const hold = this.#ofLowest(step, [...watches.keys()], clock, watches)
    this.#followed.delete(name)
    return hold
  }

  #ofWriter(streamId: string, clock: Clock): Hold | null {
    const step = Plan.writerOf(this.#plan, streamId)!
    const parents = Plan.parentsOf(step, streamId)
    if (step.source) return passing(this.#ofPartitions(step, parents, clock), streamId)
    if (clock === "system_time" && !step.keepsSystemTime) return null
    return passing(this.#ofLowest(step, parents, clock), streamId)
  }

  #ofPartitions(step: Plan.Step, sourceIds: ReadonlyArray<string>, clock: Clock): Hold | null {
    const movesWithClock = ({ state }: PartitionFacts): boolean =>
      state === "closed" || state === "idle" || (clock === "system_time" && state === "waiting")
    const level = (each: PartitionFacts): number => (clock === "event_time" ? each.watermark : each.lastWritten)
    const candidates = this.#facts.partitions.filter(
      (each) => each.computationId === step.id && sourceIds.includes(each.sourceId) && !movesWithClock(each),
    )
    const lowest = lowestBy(candidates, level)
    if (lowest === undefined || level(lowest) * 1000 > (this.#facts.observedAt ?? Infinity)) return null
    const tied = candidates.filter((each) => level(each) === level(lowest))
    const partition = partitionOf(
      this.#shard,
      lowestBy(tied, ({ movedAt }) => movedAt ?? 0)!,
    )
    return { kind: "partition", shard: this.#shard, through: [], partition, alike: tied.length - 1 }
  }

  #ofLowest(
    step: Plan.Step,
    ids: ReadonlyArray<string>,
    clock: Clock,
    delays?: ReadonlyMap<string, number>,
  ): Hold | null {
    const { inputs, timers } = this.#facts
    const candidates = ids
      .flatMap((id) => findLocal(inputs, step.id, id) ?? findLocal(timers, step.id, id) ?? [])
      .map((facts) => ({ facts, level: facts.watermark - Math.floor((delays?.get(facts.streamId) ?? 0) / 1000) }))
      // An input goes before a timer stream at the same level, which only follows it.
      .sort(
        (left, right) => left.level - right.level || Number("waiting" in right.facts) - Number("waiting" in left.facts),
      )
    for (const { facts } of candidates) {
      const hold =
        "waiting" in facts ? this.#ofInput(facts, clock) : clock === "event_time" && this.#ofTimerStream(step, facts)
      if (hold) return hold
    }
    return null
  }

  #ofInput({ computationId, streamId, watermark, waiting }: Facts["inputs"][number], clock: Clock): Hold | null {
    const upstream = this.#facts.streams.find(({ id }) => id === streamId)?.watermark ?? 0
    if (waiting > 0 && (clock === "system_time" || watermark < upstream))
      return { kind: "backlog", shard: this.#shard, through: [streamId], computationId, streamId, messages: waiting }
    return this.ofStream(streamId, clock)
  }

  /** Below its parents, a waiting timer holds it, and so does whatever that timer waits for. */
  #ofTimerStream(step: Plan.Step, own: Facts["timers"][number]): Hold | null {
    const { computationId, streamId, watermark } = own
    const { inputs, timers, observedAt } = this.#facts
    const parents = step.dependencies.get(streamId)!.filter((id) => id !== streamId)
    const levels = parents.map((id) => (findLocal(inputs, step.id, id) ?? findLocal(timers, step.id, id))?.watermark)
    const ceiling = Math.min(
      Math.floor((observedAt ?? Infinity) / 1000) - 1,
      ...levels.map((level) => level ?? Infinity),
    )
    const hold =
      watermark >= ceiling
        ? this.#ofLowest(step, parents, "event_time")
        : (this.ofTimers(step, streamId) ?? {
            kind: "timer",
            shard: this.#shard,
            through: [],
            computationId,
            streamId,
          })
    return passing(hold, `${computationId}/${streamId}`)
  }
}
