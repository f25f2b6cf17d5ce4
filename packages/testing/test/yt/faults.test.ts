import { describe, expect, it } from "@effect/vitest"
import type { Fault } from "../../src/YtStandIn.ts"
import { causeOf, client, rows, run, start, T } from "./support.ts"

const LOST = /socket hang up|ECONNRESET/

/** A transaction that has written the key `a`, and whose commit will meet `fault`. */
const beforeCommit = async (fault: Fault) => {
  const started = await start()
  const tx = await started.begin()
  await started.call("insert_rows", `${T};${tx}`, "{id=a;n=1}")
  const injection = await run(started.standIn.inject({ command: "commit_transaction", fault }))
  const commit = () => started.call("commit_transaction", tx)
  return { ...started, tx, injection, commit, stored: () => started.column("//home/t", "n") }
}

describe("the stand-in's faults", () => {
  it.each<[Fault, RegExp, { stored: Array<number>; open: number }]>([
    [{ kind: "replyLost" }, LOST, { stored: [1], open: 0 }],
    [{ kind: "requestLost" }, LOST, { stored: [], open: 1 }],
    [{ kind: "restart" }, LOST, { stored: [], open: 0 }],
    [{ kind: "restart", applied: true }, LOST, { stored: [1], open: 0 }],
    [{ kind: "error", code: 1703, message: "busy" }, /^1703: busy/, { stored: [], open: 1 }],
    [{ kind: "error", code: 3, applied: true }, /^3:/, { stored: [1], open: 0 }],
    [{ kind: "status", status: 429 }, /^904/, { stored: [], open: 1 }],
    [{ kind: "status", status: 503, applied: true }, /^105/, { stored: [1], open: 0 }],
    [{ kind: "trailerError" }, /^105/, { stored: [], open: 1 }],
  ])("strike a commit: %j", async (fault, error, after) => {
    const { standIn, commit, stored } = await beforeCommit(fault)
    await expect(commit()).rejects.toThrow(error)
    expect({ stored: await stored(), open: await run(standIn.openTransactions) }).toEqual(after)
  })

  it("apply a straggler on release, though its client tried to abort it", async () => {
    const { call, tx, injection, commit, stored } = await beforeCommit({ kind: "straggler" })
    await expect(commit()).rejects.toThrow(LOST)
    await expect(call("abort_transaction", tx)).rejects.toThrow(/^11000/)
    expect(await stored()).toEqual([])
    await run(injection.release)
    expect(await stored()).toEqual([1])
  })

  it("drop a straggler whose row was written and deleted meanwhile", async () => {
    const { call, injection, commit, stored } = await beforeCommit({ kind: "straggler" })
    await expect(commit()).rejects.toThrow(LOST)
    await call("insert_rows", T, "{id=a;n=2}")
    await call("delete_rows", T, "{id=a}")
    await run(injection.release)
    expect(await stored()).toEqual([])
  })

  it("answer a stalled request on release", async () => {
    const { injection, commit, stored } = await beforeCommit({ kind: "stall" })
    const reply = commit()
    await run(injection.reached)
    expect(await stored()).toEqual([])
    await run(injection.release)
    await reply
    expect(await stored()).toEqual([1])
  })

  it("end some rows with an error in the trailers", async () => {
    const { standIn, call, send } = await start()
    await call("insert_rows", T, "{id=a};{id=b};{id=c}")
    await run(standIn.inject({ fault: { kind: "trailerError", afterRows: 2, code: 1702 } }))
    const { status, body, trailers } = await send("select_rows", 'query="id from [//home/t]"')
    expect([status, rows(body.toString())]).toEqual([200, rows("{id=a};{id=b}")])
    expect(causeOf(trailers["x-yt-error"]!).code).toBe(1702)
  })

  it("strike only the matching requests that the rule counts out", async () => {
    const { standIn, send } = await start()
    const when = (request: { parameters: ReadonlyMap<string, unknown> }) =>
      request.parameters.get("path") === "//home/t"
    const fault = { kind: "status", status: 503 } as const
    const injection = await run(standIn.inject({ command: "exists", when, nth: 2, times: 2, fault }))
    const statuses = []
    for (let round = 0; round < 4; round++) {
      await Promise.all([send("get", T), send("exists", 'path="//home"')])
      statuses.push((await send("exists", T)).status)
    }
    expect([statuses, await run(injection.hits)]).toEqual([[200, 503, 503, 200], 2])
  })

  it("strike for ever, until released", async () => {
    const { standIn, send } = await start()
    const injection = await run(standIn.inject({ times: Infinity, fault: { kind: "status", status: 429 } }))
    expect([(await send("exists", T)).status, (await send("get", T)).status]).toEqual([429, 429])
    await run(injection.release)
    expect((await send("exists", T)).status).toBe(200)
  })

  it("restart only the proxy that is struck", async () => {
    const { standIn, call, begin } = await start({ proxies: 2 })
    const tx = await begin()
    await run(standIn.inject({ fault: { kind: "restart" } }))
    await expect(client(standIn.dataProxies[1]).call("exists", T)).rejects.toThrow(LOST)
    expect(await call("ping_transaction", tx)).toEqual(rows("{}"))
  })
})
