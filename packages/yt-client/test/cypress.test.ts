import { describe, expect, it } from "@effect/vitest"
import { Column, TableSchema } from "@weir/core"
import { YtStandIn } from "@weir/testing"
import { Yson } from "@weir/yson"
import makeWrapper from "@ytsaurus/javascript-wrapper"
import { Effect, Redacted } from "effect"
import { afterEach, beforeEach, vi } from "vitest"
import { Cypress, YtWrapper } from "../src/index.ts"
import { cluster, messageOf, reasonOf } from "./cluster.ts"
import { connect, EVENTS, USERS, yson } from "./support.ts"

// The wrapper's axios would send loopback requests to an HTTP proxy of the environment.
beforeEach(() => void vi.stubEnv("no_proxy", "*"))
afterEach(() => void vi.unstubAllEnvs())

const overHttp = (address, token) => Effect.map(connect(address, { token: Redacted.make(token) }), (yt) => yt.cypress)

const overWrapper = (address, token) => {
  const yt = makeWrapper()
  yt.setup.setGlobalOption("proxy", address)
  yt.setup.setGlobalOption("secure", false)
  yt.setup.setGlobalOption("authentication", { type: "oauth", token })
  return Effect.provide(Cypress.Cypress.use(Effect.succeed), YtWrapper.layer(yt))
}

describe.each([
  ["HTTP", overHttp],
  ["the JavaScript wrapper", overWrapper],
])("Cypress over %s", (_, open) => {
  const start = Effect.fnUntraced(function* (options = {}, token = "right") {
    const standIn = yield* YtStandIn.make({ token: "right", ...options })
    return { standIn, cypress: yield* open(standIn.address, token) }
  })

  it.live("creates, lists, links and removes nodes", () =>
    Effect.gen(function* () {
      const { cypress } = yield* start()
      const id = yield* cypress.create("map_node", "//tmp/a/é", { recursive: true })
      expect(yield* cypress.create("map_node", "//tmp/a/é", { ignoreExisting: true })).toBe(id)
      expect(yield* reasonOf(cypress.create("map_node", "//tmp/a/é"))).toBe("AlreadyExists")
      yield* cypress.link("//tmp/a", "//tmp/b")
      expect(yield* cypress.list("//tmp/b")).toEqual(["é"])
      expect(yield* messageOf(cypress.remove("//tmp/a"))).toMatch(/^remove \/\/tmp\/a at /)
      yield* cypress.remove("//tmp/a", { recursive: true })
      expect(yield* cypress.exists("//tmp/a")).toBe(false)
      expect(yield* reasonOf(cypress.get("//tmp/a"))).toBe("NoSuchPath")
    }),
  )

  it.live("keeps values exact", () =>
    Effect.gen(function* () {
      const { cypress } = yield* start()
      const value = yson('{big=18446744073709551615u;whole=1.;bytes="\\xff\\xc3\\xa9";none=#}')
      yield* cypress.create("map_node", "//tmp/a", { attributes: { first: value } })
      yield* cypress.set("//tmp/a/@second", value)
      expect(yield* cypress.get("//tmp/a/@first")).toEqual(value)
      expect(yield* cypress.get("//tmp/a", { attributes: ["second"] })).toEqual(
        new Yson.Attributed(new Map([["second", value]]), new Map()),
      )
      expect(yield* reasonOf(cypress.set("//tmp/a/@second", { not: "YSON" }))).toBe("Invalid")
    }),
  )

  it.live("creates tables of each kind, however wide, and mounts the dynamic ones", () =>
    Effect.gen(function* () {
      const { cypress } = yield* start()
      const wide = Column.toSchema(Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`c${at}`, Column.Int8])))
      yield* cypress.createTable("//tmp/sorted", USERS)
      yield* cypress.createTable("//tmp/queue", EVENTS, { partitions: 3 })
      yield* cypress.createTable("//tmp/static", wide, { kind: "static" })
      expect(yield* cypress.schema("//tmp/sorted")).toEqual(USERS)
      expect(TableSchema.names(yield* cypress.schema("//tmp/static"))).toHaveLength(500)
      expect(yield* cypress.get("//tmp/static/@dynamic")).toBe(false)
      expect(yield* cypress.get("//tmp/queue/@tablet_count")).toBe(3n)
      expect(yield* cypress.get("//tmp/sorted/@tablet_state")).toBe("mounted")
      yield* cypress.unmount("//tmp/sorted")
      expect(yield* cypress.get("//tmp/sorted/@tablet_state")).toBe("unmounted")
      expect(yield* messageOf(cypress.createTable("//tmp/x", EVENTS, { kind: "sorted" }))).toContain("needs a key")
    }),
  )

  it.live("changes the schema of a table only while it is unmounted", () =>
    Effect.gen(function* () {
      const { cypress } = yield* start()
      const wider = { ...USERS, columns: [...USERS.columns, ...Column.toSchema({ added: Column.Double }).columns] }
      const alter = cypress.alterTable("//tmp/t", { schema: TableSchema.toYson(wider) })
      yield* cypress.createTable("//tmp/t", USERS)
      expect(yield* messageOf(alter)).toContain("cannot change while it is mounted")
      yield* cypress.unmount("//tmp/t")
      yield* alter
      expect(yield* cypress.schema("//tmp/t")).toEqual(wider)
    }),
  )

  it.live("gives up on a mount that takes too long", () =>
    Effect.gen(function* () {
      const { cypress } = yield* start({ mountDelay: "1 hour" })
      const error = yield* Effect.flip(cypress.createTable("//tmp/t", USERS, { timeout: 30 }))
      expect(error).toMatchObject({ reason: "NotMounted", message: expect.stringContaining('still "transient"') })
    }),
  )

  it.live("repeats a mutation whose reply was lost under the same id", () =>
    Effect.gen(function* () {
      const { cypress, standIn } = yield* start()
      yield* standIn.inject({ command: "create", fault: { kind: "replyLost" } })
      yield* cypress.create("map_node", "//tmp/a")
      const [first, second] = (yield* standIn.requests).map(({ parameters }) => Object.fromEntries(parameters))
      expect(first.retry).toBe(false)
      expect(second).toEqual({ ...first, retry: true })
    }),
  )

  it.live("tells of a wrong token at once", () =>
    Effect.gen(function* () {
      const { cypress, standIn } = yield* start({}, "wrong")
      const error = yield* Effect.flip(cypress.exists("//tmp"))
      expect(error.reason).toBe("Unauthenticated")
      expect(error.message).toMatch(new RegExp(`^exists //tmp at ${standIn.address}: .*Check the token`))
      expect(error.message).not.toContain("attempts")
    }),
  )
})

it.live("says that a mutation may have happened when every reply is lost", () =>
  Effect.gen(function* () {
    const { cypress, standIn } = yield* cluster()
    yield* standIn.inject({ command: "create", fault: { kind: "replyLost" }, times: Infinity })
    expect(yield* reasonOf(cypress.create("map_node", "//tmp/a"))).toBe("UnknownOutcome")
  }),
)
