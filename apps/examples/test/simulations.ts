// Made-up input for each example. It has few keys, so that rows meet.
import { existsSync, readdirSync } from "node:fs"
import { UnixTime } from "@weir/core"
import * as Simulator from "@weir/testing/Simulator"
import { DateTime } from "effect"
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
import * as payments from "./payments.ts"

const START = 1_714_215_000
const KEYS = [1n, 2n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 64n - 1n]

const key = fc.constantFrom(...KEYS)
const word = fc.constantFrom("ash", "birch", "cedar", "ель", "")

export interface Shape {
  /** Multiplies the number of rows, which is otherwise a few dozen. */
  readonly scale: number
  /** Whether some rows lag by far more than the example's bound allows. If not, no result depends on the schedule. */
  readonly hasLateRows: boolean
}

const rows = <A>({ scale }: Shape, fields: { [K in keyof A]: fc.Arbitrary<A[K]> }, max = 30) =>
  fc.array(fc.record(fields), { minLength: scale === 1 ? max / 3 : scale * max, maxLength: scale * max, size: "max" })

/** A lag of up to `disorder` seconds, or for a late row by far more than that and `gap`. */
const lag = ({ hasLateRows }: Shape, gap: number, disorder: number) =>
  fc.oneof(
    { arbitrary: fc.nat(disorder), weight: 4 },
    { arbitrary: fc.nat(10 * (gap + disorder)), weight: hasLateRows ? 1 : 0 },
  )

/** Rows whose times rise by up to `gap` seconds, and lag behind that. */
const timed = <A>(shape: Shape, fields: { [K in keyof A]: fc.Arbitrary<A[K]> }, gap: number, disorder: number) =>
  rows(shape, { row: fc.record(fields), step: fc.nat(gap), lag: lag(shape, gap, disorder) }).map((all) => {
    let latest = START
    return all.map(({ row, step, lag }) => ({ ...row, time: UnixTime.make((latest += step) - lag) }))
  })

const only = (stream, all) => all.map((given) => ({ inputs: [Simulator.input(stream, given)] }))

const requests = (shape: Shape) => only(asyncRequest.Event, rows(shape, { key, data: word }, 21))

const delay = (max: number) => fc.option(fc.nat(max), { freq: 3 })

const traffic = (shape: Shape) =>
  timed(shape, { show: delay(2), click: delay(12) }, 4, 3).map((all) => {
    const hits = all
      .slice(0, 15 * shape.scale)
      .map(({ time, ...delays }, index) => ({ hit_id: `h${index}`, hit_time: time, delays }))
    const actions = hits.flatMap(({ delays, ...hit }) =>
      Object.entries(delays).flatMap(([kind, after]) =>
        after === null
          ? []
          : [{ ...hit, action_time: UnixTime.make(hit.hit_time + after), is_click: kind === "click" }],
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
          shape.hasLateRows ? actions : actions.sort((left, right) => left.action_time - right.action_time),
        ),
      ],
    }
  })

const impressions = (shape: Shape) =>
  timed(shape, { item_id: fc.constantFrom(1n, 2n, -3n), click: fc.nat(1) }, 20_000, 10).map((all) =>
    all.map(({ time, ...row }) => ({ ...row, timestamp: UnixTime.format(time) })),
  )

const shuffled = (shape: Shape) =>
  rows(shape, { key_a: fc.nat(2), key_b: fc.nat(2), key_c: fc.nat(2), key_d: fc.nat(2), value: word }, 12)

const named = KEYS.slice(1).map((key) => ({ key: { key }, value: { name: `name of ${key}` } }))

const withMillis = <A>({ time, millis, ...row }: A & { time: number; millis: number }) => ({
  ...row,
  at: DateTime.makeUnsafe(time * 1000 + millis),
})

/** Each row passes several steps, so there are fewer than in the other inputs. */
const paid = (shape: Shape) => {
  const [id, millis] = [fc.nat(3), fc.constantFrom(0, 1, 500, 999)]
  const shop = fc.record({ name: fc.constantFrom("ash", "") })
  const fields = { id, card: fc.constantFrom("x", "y"), shop, cents: fc.constantFrom(1, 250), millis }
  return fc.tuple(timed(shape, fields, 4, 2), timed(shape, { payment: id, millis }, 9, 2)).map(([made, refunds]) => ({
    inputs: [
      Simulator.input(payments.payments, made.slice(0, 14 * shape.scale).map(withMillis)),
      Simulator.input(payments.refunds, refunds.slice(0, 6 * shape.scale).map(withMillis)),
    ],
  }))
}

const examples = new URL("..", import.meta.url)

/** The folders of the examples that have a config. */
export const withConfig = readdirSync(examples).filter((name) => existsSync(new URL(`${name}/pipeline.yson`, examples)))

export const configOf = (name: string): URL | undefined =>
  withConfig.includes(name) ? new URL(`${name}/pipeline.yson`, examples) : undefined

/** By name: the pipeline, and an arbitrary of its inputs and tables. */
export const simulations = (shape: Shape) => ({
  "async-request": [asyncRequest.default, requests(shape)],
  "external-state-join": [
    externalJoin.default,
    only(externalJoin.Event, rows(shape, { key })).map((given) => ({
      ...given,
      tables: [Simulator.table(externalJoin.Reference, named)],
    })),
  ],
  "item-stats": [itemStats.default, only(itemStats.Impression, impressions(shape))],
  payments: [payments.default, paid(shape)],
  profile: [
    profile.default,
    fc
      .tuple(timed(shape, { user: word, topic: word }, 60, 60), rows(shape, { user: word }, 9))
      .map(([views, asked]) => ({
        inputs: [Simulator.input(profile.View, views), Simulator.input(profile.Request, asked)],
      })),
  ],
  "retryable-async-request": [retryable, requests(shape)],
  sessions: [sessions.default, only(sessions.View, timed(shape, { user: word, page: word }, 900, 60))],
  "short-click-join": [shortJoin, traffic(shape)],
  shuffle: [
    shuffle.default,
    only(
      shuffle.Queue,
      shuffled(shape).map((all) => all.map((row) => ({ data: JSON.stringify(row) }))),
    ),
  ],
  "static-table-join": [
    staticJoin.default,
    fc.tuple(rows(shape, { key, name: word }, 9), rows(shape, { key })).map(([reference, events]) => ({
      inputs: [Simulator.input(staticJoin.Reference, reference), Simulator.input(staticJoin.Event, events)],
    })),
  ],
  "url-downloader": [
    downloader.default,
    only(downloader.Urls, rows(shape, { host: word, url: fc.nat(999).map(String) })),
  ],
  "wait-click-join": [waitJoin.default, traffic(shape)],
  "word-count": [wordCount.default, only(wordCount.Words, rows(shape, { word }))],
})
