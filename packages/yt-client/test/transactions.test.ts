import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber } from "effect"
import { cluster, messageOf, reasonOf } from "./cluster.ts"
import { EVENTS, USERS } from "./support.ts"

const append = ({ tables }, text) => tables.insertCells("//tmp/events", EVENTS, [[text]])
const put = ({ tables }, visits) => tables.insertCells("//tmp/users", USERS, [[1, "a", visits]])
const visits = ({ tables }) => Effect.map(tables.lookupCells("//tmp/users", USERS, [[1]]), ([row]) => row?.[2] ?? 0)

it.live("commits concurrent writes to several tables together, through one data proxy", () =>
  Effect.gen(function* () {
    const yt = yield* cluster({ proxies: 3 })
    const id = yield* yt.transactions.run((transaction) =>
      Effect.gen(function* () {
        yield* Effect.all([put(yt, 1), append(yt, "a"), append(yt, "a")], { concurrency: 3 })
        expect([yield* visits(yt), yield* yt.texts]).toEqual([0, []])
        expect(yield* yt.transactions.run((inner) => Effect.succeed(inner.id))).toBe(transaction.id)
        return transaction.id
      }),
    )
    const requests = (yield* yt.standIn.requests).filter(({ command }) => command !== "hosts")
    expect(new Set(requests.map(({ proxy }) => proxy)).size).toBe(1)
    expect(yt.standIn.dataProxies).toContain(requests[0].proxy)
    expect(requests.slice(1).map(({ parameters }) => parameters.get("transaction_id"))).toEqual(Array(5).fill(id))
    expect([yield* visits(yt), yield* yt.texts]).toEqual([1, ["a", "a"]])
  }),
)

it.live("aborts on failure, on a defect, on interruption, and when a scope closes without a commit", () =>
  Effect.gen(function* () {
    const yt = yield* cluster()
    const after = (ending) => yt.transactions.run(Effect.andThen(append(yt, "a"), ending))
    expect(yield* Effect.flip(after(Effect.fail("mine")))).toBe("mine")
    yield* Effect.exit(after(Effect.die("defect")))
    const written = yield* Deferred.make()
    const fiber = yield* Effect.forkChild(after(Effect.andThen(Deferred.succeed(written, 1), Effect.never)))
    yield* Deferred.await(written)
    yield* Fiber.interrupt(fiber)
    yield* Effect.scoped(Effect.flatMap(yt.transactions.begin(), ({ join }) => join(append(yt, "a"))))
    expect(yield* yt.sent("abort_transaction")).toHaveLength(4)
    expect([yield* yt.standIn.openTransactions, yield* yt.texts]).toEqual([0, []])
  }),
)

it.live("does not wait for ever on an abort that hangs, even where it cannot be interrupted", () =>
  Effect.gen(function* () {
    const yt = yield* cluster({}, { requestTimeout: "1 hour" })
    const stall = yield* yt.standIn.inject({ command: "abort_transaction", fault: { kind: "stall" } })
    expect(yield* Effect.flip(Effect.uninterruptible(yt.transactions.run(Effect.fail("mine"))))).toBe("mine")
    expect(yield* stall.hits).toBe(1)
  }),
)

it.live("lets a commit that was sent finish, though it is interrupted", () =>
  Effect.gen(function* () {
    const yt = yield* cluster()
    const stall = yield* yt.standIn.inject({ command: "commit_transaction", fault: { kind: "stall" } })
    const fiber = yield* Effect.forkChild(yt.transactions.run(append(yt, "a")))
    yield* stall.reached
    const interrupting = yield* Effect.forkChild(Fiber.interrupt(fiber), { startImmediately: true })
    yield* stall.release
    yield* Fiber.join(interrupting)
    expect([yield* yt.texts, yield* yt.sent("abort_transaction")]).toEqual([["a"], []])
  }),
)

it.live("pings until it ends", () =>
  Effect.gen(function* () {
    const yt = yield* cluster()
    const ping = yield* yt.standIn.inject({ command: "ping_transaction", nth: 2, fault: { kind: "replyLost" } })
    yield* yt.transactions.run(Effect.andThen(ping.reached, append(yt, "a")), { timeout: "2 seconds" })
    expect(yield* yt.texts).toEqual(["a"])
  }),
)

it.live("runs again after a conflict only if asked", () =>
  Effect.gen(function* () {
    const yt = yield* cluster()
    let runs = 0
    const increment = Effect.gen(function* () {
      const before = yield* visits(yt)
      if (++runs <= 2) yield* yt.standIn.insert("//tmp/users", [{ id: 1, visits: 10 * runs }])
      yield* put(yt, before + 1)
    })
    expect(yield* Effect.flip(yt.transactions.run(increment))).toMatchObject({
      reason: "LockConflict",
      isRetryable: true,
    })
    expect(runs).toBe(1)
    yield* yt.transactions.run(increment, { retries: 5 })
    expect([runs, yield* visits(yt)]).toEqual([3, 21])
  }),
)

const faults = [
  { kind: "replyLost" },
  { kind: "requestLost" },
  ...[false, true].flatMap((applied) => [
    { kind: "status", status: 429, applied },
    { kind: "status", status: 503, applied },
    { kind: "error", code: 105, applied },
    { kind: "restart", applied },
  ]),
]

it.live.each(
  ["start_transaction", "insert_rows", "commit_transaction"].flatMap((command) =>
    faults.map((fault) => ({ command, fault })),
  ),
)("appends once, or says that the outcome is unknown, after %o", (rule) =>
  Effect.gen(function* () {
    const yt = yield* cluster({ proxies: 2 })
    yield* yt.standIn.inject(rule)
    const outcome = yield* Effect.match(yt.transactions.run(append(yt, "a"), { retries: 2 }), {
      onSuccess: () => "committed",
      onFailure: (error) => error.reason,
    })
    const { kind, applied = kind === "replyLost" } = rule.fault
    const isKnown = rule.command !== "commit_transaction" || (kind === "status" && !applied)
    expect(outcome).toBe(isKnown ? "committed" : "UnknownOutcome")
    expect(yield* yt.texts).toEqual(isKnown || applied ? ["a"] : [])
  }),
)

it.live("knows that nothing was committed when its proxy restarted earlier", () =>
  Effect.gen(function* () {
    const yt = yield* cluster()
    const body = Effect.all([append(yt, "a"), yt.standIn.restart, visits(yt)])
    expect(yield* reasonOf(yt.transactions.run(body))).toBe("NoSuchTransaction")
  }),
)

it.live("does not commit after a write that failed or was interrupted, even if that was caught", () =>
  Effect.gen(function* () {
    const yt = yield* cluster()
    const caught = Effect.andThen(append(yt, "a"), Effect.ignore(append(yt, 5)))
    expect(yield* messageOf(yt.transactions.run(caught))).toMatch(/^Not committed, since a write failed: insert_rows/)
    const stall = yield* yt.standIn.inject({ command: "insert_rows", fault: { kind: "stall" } })
    expect(yield* messageOf(yt.transactions.run(Effect.race(append(yt, "a"), stall.reached)))).toContain("interrupted")
    expect(yield* yt.sent("commit_transaction")).toEqual([])
  }),
)

it.live("waits for a write under way before it commits, and takes nothing afterwards", () =>
  Effect.gen(function* () {
    const yt = yield* cluster()
    const { join, commit } = yield* yt.transactions.begin()
    const stall = yield* yt.standIn.inject({ command: "insert_rows", fault: { kind: "stall" } })
    yield* Effect.forkChild(join(append(yt, "a")))
    yield* stall.reached
    const committing = yield* Effect.forkChild(commit, { startImmediately: true })
    yield* visits(yt)
    yield* stall.release
    yield* Fiber.join(committing)
    for (const late of [commit, join(append(yt, "b")), join(visits(yt))]) {
      expect(yield* Effect.flip(late)).toMatchObject({ isRetryable: false, message: expect.stringContaining("ended") })
    }
    expect(yield* yt.texts).toEqual(["a"])
  }),
)

it.live("is not joined by another cluster's client", () =>
  Effect.gen(function* () {
    const [first, second] = [yield* cluster(), yield* cluster()]
    yield* Effect.flip(
      first.transactions.run(Effect.all([append(first, "a"), append(second, "b"), Effect.fail("stop")])),
    )
    expect([yield* first.texts, yield* second.texts]).toEqual([[], ["b"]])
  }),
)
