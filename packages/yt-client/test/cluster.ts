import { YtStandIn } from "@weir/testing"
import { Effect } from "effect"
import { connect, EVENTS, USERS } from "./support.ts"

/** A stand-in with the table `//tmp/users` and the queue `//tmp/events`, and a client of it. */
export const cluster = Effect.fnUntraced(function* (standInOptions = {}, clientOptions = {}) {
  const standIn = yield* YtStandIn.make(standInOptions)
  yield* standIn.createTable("//tmp/users", USERS)
  yield* standIn.createQueue("//tmp/events", EVENTS)
  return {
    ...(yield* connect(standIn.address, clientOptions)),
    standIn,
    sent: (name) => Effect.map(standIn.requests, (all) => all.filter(({ command }) => command === name)),
    texts: Effect.map(standIn.rows("//tmp/events"), (rows) => rows.map(({ text }) => text)),
  }
})

export const reasonOf = (effect) => Effect.map(Effect.flip(effect), (error) => error.reason)

export const messageOf = (effect) => Effect.map(Effect.flip(effect), (error) => error.message)
