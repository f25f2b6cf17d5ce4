// Looks for fewer input rows that fail in the same way.
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { type Feed, rowCount, type Subject } from "./Subject.ts"
import { runBaseline, runSeed, type Trial } from "./trial.ts"
import type { Sabotage } from "./World.ts"

export interface Shrunk {
  readonly feeds: ReadonlyArray<Feed>
  readonly trial: Trial
}

/** With other rows a seed's faults strike elsewhere, so the seeds after it get a try too. */
const SEEDS_FOR_A_CANDIDATE = 8

const MAX_RUNS = 300
const MAX_TASKS = { base: 40_000, forRow: 500 }

/** Without the rows from `start` up to `end`, counted across the feeds. */
const cut = (feeds: ReadonlyArray<Feed>, start: number, end: number): Array<Feed> => {
  let index = -1
  return feeds.map((feed) => ({ ...feed, rows: feed.rows.filter(() => ++index < start || index >= end) }))
}

export const shrink = Effect.fnUntraced(function* (
  subject: Subject,
  failed: Trial,
  sabotage: Sabotage | undefined,
): Effect.fn.Return<Shrunk> {
  let best: Shrunk = { feeds: subject.feeds, trial: failed }
  let [runs, tasks] = [0, 0]
  const maxTasks = MAX_TASKS.base + MAX_TASKS.forRow * rowCount(subject.feeds)
  const canGoOn = (): boolean => runs < MAX_RUNS && tasks < maxTasks

  const attempt = Effect.fnUntraced(function* (feeds: ReadonlyArray<Feed>) {
    const candidate = { ...subject, feeds }
    runs++
    const baseline = yield* Effect.option(runBaseline(candidate))
    if (Option.isNone(baseline)) return undefined
    for (let offset = 0; offset < SEEDS_FOR_A_CANDIDATE && canGoOn(); offset++, runs++) {
      const trial = yield* runSeed(candidate, baseline.value, best.trial.seed + offset, sabotage)
      tasks += trial.world.loop.tasks
      if (trial.finding?.reason === failed.finding?.reason) return { feeds, trial }
      yield* Effect.yieldNow
    }
    return undefined
  })

  for (let size = Math.ceil(rowCount(best.feeds) / 2); size >= 1; size = size === 1 ? 0 : Math.ceil(size / 2)) {
    for (let start = 0; start < rowCount(best.feeds) && canGoOn();) {
      const feeds = cut(best.feeds, start, start + size)
      const smaller = rowCount(feeds) === 0 ? undefined : yield* attempt(feeds)
      if (smaller === undefined) start += size
      else best = smaller
    }
  }
  return best
})
