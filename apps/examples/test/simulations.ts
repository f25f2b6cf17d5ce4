// Made-up input for simulating each example. It is small, has few keys, and stays within the examples' bounds of
// disorder, so that no result depends on the schedule.
import { UnixTime } from "@weir/core"
import * as Simulator from "@weir/testing/Simulator"
import fc from "fast-check"
import * as asyncRequest from "../async-request/pipeline.ts"
import * as externalJoin from "../external-state-join/pipeline.ts"
import * as itemStats from "../item-stats/pipeline.ts"
import * as profile from "../profile/pipeline.ts"
import retryable from "../retryable-async-request/pipeline.ts"
import * as sessions from "../sessions/pipeline.ts"
import shortJoin from "../short-click-join/pipeline.ts"
import * as shuffle from "../shuffle/pipeline.ts"
import * as staticJoin from "../static-table-join/pipeline.ts"
import * as downloader from "../url-downloader/pipeline.ts"
import * as waitJoin from "../wait-click-join/pipeline.ts"
import * as wordCount from "../word-count/pipeline.ts"

const START = 1_714_215_000
const KEYS = [1n, 2n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 64n - 1n]

const key = fc.constantFrom(...KEYS)
const word = fc.constantFrom("ash", "birch", "cedar", "ель", "")

const rows = <A>(fields: { [K in keyof A]: fc.Arbitrary<A[K]> }, most = 30) =>
  fc.array(fc.record(fields), { minLength: most / 3, maxLength: most, size: "max" })

/** Rows whose times rise by up to `gap` seconds, and lag by up to `disorder`. */
const timed = <A>(fields: { [K in keyof A]: fc.Arbitrary<A[K]> }, gap: number, disorder: number) =>
  rows({ row: fc.record(fields), step: fc.nat(gap), lag: fc.nat(disorder) }).map((all) => {
    let latest = START
    return all.map(({ row, step, lag }) => ({ ...row, time: UnixTime.make((latest += step) - lag) }))
  })

const only = (stream, all) => all.map((given) => ({ inputs: [Simulator.input(stream, given)] }))

const requests = only(asyncRequest.Event, rows({ key, data: word }, 21))

const delay = (most: number) => fc.option(fc.nat(most), { freq: 3 })

const traffic = timed({ show: delay(2), click: delay(12) }, 4, 3).map((all) => {
  const hits = all.slice(0, 15).map(({ time, ...delays }, index) => ({ hit_id: `h${index}`, hit_time: time, delays }))
  const actions = hits.flatMap(({ delays, ...hit }) =>
    Object.entries(delays).flatMap(([kind, after]) =>
      after === null ? [] : [{ ...hit, action_time: UnixTime.make(hit.hit_time + after), is_click: kind === "click" }],
    ),
  )
  return {
    inputs: [
      Simulator.input(
        waitJoin.Hit,
        hits.map(({ hit_id, hit_time }) => ({ hit_id, hit_time, hit_payload: `ad ${hit_id}` })),
      ),
      Simulator.input(
        waitJoin.Action,
        actions.sort((left, right) => left.action_time - right.action_time),
      ),
    ],
  }
})

const impressions = timed({ item_id: fc.constantFrom(1n, 2n, -3n), click: fc.nat(1) }, 20_000, 10).map((all) =>
  all.map(({ time, ...row }) => ({ ...row, timestamp: UnixTime.format(time) })),
)

const shuffled = rows({ key_a: fc.nat(2), key_b: fc.nat(2), key_c: fc.nat(2), key_d: fc.nat(2), value: word }, 12)

const named = KEYS.slice(1).map((key) => ({ key: { key }, value: { name: `name of ${key}` } }))

/** By folder: the pipeline, and an arbitrary of its inputs and tables. */
export const simulations = {
  "async-request": [asyncRequest.default, requests],
  "external-state-join": [
    externalJoin.default,
    only(externalJoin.Event, rows({ key })).map((given) => ({
      ...given,
      tables: [Simulator.table(externalJoin.Reference, named)],
    })),
  ],
  "item-stats": [itemStats.default, only(itemStats.Impression, impressions)],
  profile: [
    profile.default,
    fc.tuple(timed({ user: word, topic: word }, 60, 60), rows({ user: word }, 9)).map(([views, asked]) => ({
      inputs: [Simulator.input(profile.View, views), Simulator.input(profile.Request, asked)],
    })),
  ],
  "retryable-async-request": [retryable, requests],
  sessions: [sessions.default, only(sessions.View, timed({ user: word, page: word }, 900, 60))],
  "short-click-join": [shortJoin, traffic],
  shuffle: [
    shuffle.default,
    only(
      shuffle.Queue,
      shuffled.map((all) => all.map((row) => ({ data: JSON.stringify(row) }))),
    ),
  ],
  "static-table-join": [
    staticJoin.default,
    fc.tuple(rows({ key, name: word }, 9), rows({ key })).map(([reference, events]) => ({
      inputs: [Simulator.input(staticJoin.Reference, reference), Simulator.input(staticJoin.Event, events)],
    })),
  ],
  "url-downloader": [downloader.default, only(downloader.Urls, rows({ host: word, url: fc.nat(999).map(String) }))],
  "wait-click-join": [waitJoin.default, traffic],
  "word-count": [wordCount.default, only(wordCount.Words, rows({ word }))],
}
