import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import { inspect } from "node:util"
import { onTestFinished, vi } from "vitest"
import { ownServer } from "../../../test-support/servers.ts"
import { PostgresStore } from "../src/index.ts"
import { COMMIT, loseReply, startProxy } from "./proxy.ts"
import { commitOf, expectFailure, PATH, SCHEMA, SHARD } from "./rows.ts"
import { emptyDatabase, env, noPostgres, psql, withParts } from "./support.ts"

const range = (length) => Array.from({ length }, (_, index) => index)

const adding = (id, count = 1) => commitOf(id, [{ key: ["a"], before: null, values: [count] }])

/** `store` goes through the proxy and holds the lease. `direct` does neither. */
const test = (title, body) =>
  it.live(title, () =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      const proxy = yield* Effect.promise(() => startProxy(url))
      const [store, direct] = [yield* PostgresStore.make({ url: proxy.url }), yield* PostgresStore.make({ url })]
      yield* store.createTable(PATH, SCHEMA)
      yield* body({ url, proxy, store, direct, lease: yield* store.acquire(SHARD) })
    }),
  )

describe.skipIf(noPostgres)("a broken connection", () => {
  test("before COMMIT leaves nothing, and the commit can be sent again", function* ({ proxy, store, lease }) {
    void proxy.after(["begin_commit"], loseReply)
    yield* expectFailure(store.commit(lease, adding("first")), "Unavailable", /postgres:/)
    yield* store.commit(lease, adding("first"))
    expect(yield* store.lookup(PATH, [["a"]])).toEqual([[1]])
  })

  test("after COMMIT is an unknown outcome, which the checkpoint settles", function* ({ proxy, store, lease }) {
    void proxy.after([COMMIT], loseReply)
    yield* expectFailure(store.commit(lease, adding("first")), "UnknownOutcome", /may or may not/)
    expect((yield* store.readCheckpoint(SHARD)).commitId).toEqual(Option.some("first"))
  })

  test("cannot deliver its COMMIT after the checkpoint has denied it", function* ({ url, proxy, store, lease }) {
    const held = proxy.after([COMMIT], ({ client }) => client.destroy())
    yield* expectFailure(store.commit(lease, adding("first")), "UnknownOutcome", /may or may not/)
    expect((yield* store.readCheckpoint(SHARD)).commitId).toEqual(Option.none())
    const open = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state ~ 'in transaction'"
    expect(psql(url, open)).toBe("0")
    const { server, chunk } = yield* Effect.promise(() => held)
    server.write(chunk)
    yield* store.commit(lease, adding("second", 2))
    expect(yield* store.lookup(PATH, [["a"]])).toEqual([[2]])
  })
})

describe.skipIf(noPostgres)("an owner that stalls", () => {
  const STALLS = [
    ["before its COMMIT", [COMMIT], () => {}],
    // The server counts this session as active, so no timeout of its own would end it.
    ["half way through its statements", ["begin_commit"], ({ server }, chunk) => server.write(chunk.subarray(0, -20))],
  ]
  const LOCKED = `SELECT count(*) FROM pg_locks WHERE relation = 'counts'::regclass AND mode = 'RowExclusiveLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

  for (const [place, texts, fault] of STALLS) {
    test(`F14: ${place} holds up neither other shards nor its successor`, function* (context) {
      const { url, proxy, store, direct, lease } = context
      void proxy.after(texts, fault)
      const stalled = yield* Effect.forkChild(Effect.flip(store.commit(lease, adding("old"))))
      while (psql(url, LOCKED) === "0") yield* Effect.sleep(10)

      const neighbour = yield* direct.acquire({ ...SHARD, shard: 1 })
      yield* direct.commit(neighbour, commitOf("beside", [{ key: ["b"], before: null, values: [1] }]))
      expect(psql(url, LOCKED)).toBe("1")

      yield* direct.commit(yield* direct.acquire(SHARD), adding("new", 2))
      expect((yield* Fiber.join(stalled)).reason).toMatch(/Unavailable|UnknownOutcome/)
      yield* expectFailure(store.commit(lease, adding("old")), "Fenced", /shard 0 of the pipeline "p"/)
      expect(psql(url, "TABLE counts ORDER BY id")).toBe("a|2\nb|1")
    })
  }
})

describe.skipIf(noPostgres)("twelve shards", () => {
  it.live("start at once on an empty database, and commit side by side", () =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      const run = Effect.fnUntraced(function* (shard) {
        const store = yield* PostgresStore.make({ url })
        const created = yield* store.createTable(PATH, SCHEMA)
        const lease = yield* store.acquire({ ...SHARD, shard })
        for (const round of range(5)) {
          const keys = range(200).map((index) => `${index}/${shard}`)
          const changes = keys.map((id) => ({ key: [id], before: round ? [round] : null, values: [round + 1] }))
          const at = (trigger) => keys.map((key) => ({ trigger, key, eventTime: 0 }))
          const timers = new Map([["queue", { fired: at(round), set: at(round + 1) }]])
          yield* store.commit(lease, { ...commitOf(`${round}`, changes), timers })
        }
        return created
      })
      const created = yield* Effect.forEach(range(12), run, { concurrency: "unbounded" })
      expect(created.filter(Boolean)).toHaveLength(1)
      expect(psql(url, "SELECT count(*), min(count) FROM counts")).toBe("2400|5")
      expect(psql(url, "SELECT count(*), min(trigger_time) FROM weir_store.timers")).toBe("2400|5")
    }),
  )
})

describe.skipIf(noPostgres)("connecting", () => {
  const open = (url, parts) => PostgresStore.make({ url: withParts(url, parts) })
  const trusted = `sslrootcert=${env.WEIR_POSTGRES_CERTIFICATE}`

  it.live.each([
    ["127.0.0.1", "", "t"],
    ["127.0.0.1", "sslmode=disable", "f"],
    ["127.0.0.1", "sslmode=require", "t"],
    ["127.0.0.1", "sslmode=verify-ca&ROOT", "t"],
    ["localhost", "sslmode=verify-full&ROOT", "t"],
  ])("to %j uses TLS as libpq would", ([hostname, search, usesTls]) =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      yield* open(url, {
        hostname,
        search: `application_name=${usesTls}&${search.replace("ROOT", trusted)}`.replace(/&$/, ""),
      })
      const sessions = `SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE datname = current_database() AND application_name = '${usesTls}'`
      expect(psql(url, sessions)).toBe(usesTls)
    }),
  )

  it.live("refuses a certificate of an unknown authority, or for another host", () =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      yield* expectFailure(open(url, { hostname: "localhost", search: "sslmode=verify-full" }), "Failed", /self-signed/)
      yield* expectFailure(open(url, { search: `sslmode=verify-full&${trusted}` }), "Failed", /does not match/)
    }),
  )

  it.live("binds the login to the server's certificate if it is told to", () =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      const search = "sslmode=require&channel_binding=require"
      expect(yield* (yield* open(url, { search })).listTables).toEqual([])
      yield* expectFailure(open(url, { search, password: "wrong" }), "Failed", /authentication failed/)
      const plain = "sslmode=disable&channel_binding=require"
      yield* expectFailure(open(url, { search: plain }), "Failed", /does not offer SCRAM with channel binding/)
    }),
  )

  it.live("does not log in unbound when PGCHANNELBINDING requires a binding", () =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      vi.stubEnv("PGCHANNELBINDING", "require")
      onTestFinished(() => void vi.unstubAllEnvs())
      const unbound = Effect.as(open(url, { search: "sslmode=disable" }), new Error("It logged in."))
      yield* expectFailure(unbound, "Failed", /does not offer SCRAM with channel binding/)
      expect(yield* (yield* open(url, { search: "sslmode=require" })).listTables).toEqual([])
    }),
  )

  it.live("binds the login of a password that the server normalises", () =>
    Effect.gen(function* () {
      const [url, username, password] = [emptyDatabase(), `soft_${process.pid}`, "pass\u00adword\u00a0Ⅸ"]
      psql(url, `CREATE ROLE ${username} SUPERUSER LOGIN PASSWORD '${password}'`)
      onTestFinished(() => void psql(url, `DROP OWNED BY ${username} CASCADE; DROP ROLE ${username}`))
      for (const search of ["channel_binding=require", "channel_binding=prefer"]) {
        expect(yield* (yield* open(url, { username, password, search })).listTables).toEqual([])
      }
    }),
  )

  it.live("logs in only in a way that require_auth allows", () =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      expect(yield* (yield* open(url, { search: "require_auth=scram-sha-256" })).listTables).toEqual([])
      yield* expectFailure(open(url, { search: "require_auth=md5" }), "Failed", /"scram-sha-256", which require_auth/)
    }),
  )

  it.live("anew replaces all sessions that have become read-only", () =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      const lease = yield* Effect.tap(open(url, {}), (first) => first.createTable(PATH, SCHEMA)).pipe(
        Effect.flatMap((first) => first.acquire(SHARD)),
      )
      const alter = (change) =>
        psql(env.WEIR_POSTGRES_URL, `ALTER DATABASE ${new URL(url).pathname.slice(1)} ${change}`)
      alter("SET default_transaction_read_only = on")
      const store = yield* open(url, {})
      yield* Effect.forEach(range(4), () => store.listTables, { concurrency: 4 })
      alter("RESET default_transaction_read_only")
      yield* expectFailure(store.commit(lease, adding("first")), "Unavailable", /read-only/)
      yield* store.commit(lease, adding("first"))
      expect(psql(url, "TABLE counts")).toBe("a|1")
    }),
  )

  it.live("with a wrong password says so, and holds the password nowhere in the error", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(open(env.WEIR_POSTGRES_URL, { password: "s3cret" }))
      expect(error).toMatchObject({ reason: "Failed", message: expect.stringContaining("authentication failed") })
      expect(inspect(error, { depth: 20, showHidden: true }) + JSON.stringify(error)).not.toContain("s3cret")
    }),
  )

  it.live("goes on after a restart, and without TLS only if it may", () =>
    Effect.gen(function* () {
      const server = yield* Effect.promise(() => ownServer("postgres"))
      const url = server.env.WEIR_POSTGRES_URL
      psql(url, "ALTER SYSTEM SET ssl = off")
      const store = yield* open(url, { search: "sslmode=disable" })
      yield* store.createTable(PATH, SCHEMA)
      const lease = yield* store.acquire(SHARD)
      yield* store.commit(lease, adding("first"))
      yield* Effect.promise(server.restart)
      yield* store.commit(lease, commitOf("second", [{ key: ["a"], before: [1], values: [2] }]))
      expect(yield* (yield* open(url, {})).lookup(PATH, [["a"]])).toEqual([[2]])
      yield* expectFailure(open(url, { search: "sslmode=require" }), "Failed", /does not support TLS/)
    }),
  )
})
