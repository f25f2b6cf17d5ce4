import { existsSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { describe, expect, it } from "vitest"
import { COMMIT, loseReply, startProxy } from "../../../../packages/store-postgres/test/proxy.ts"
import { freePort } from "../../../../test-support/ports.ts"
import { FILE_FLAGS, TOTALS, totalsCode, totalsFiles } from "../totals.ts"
import { workspace } from "../weir.ts"
import { eventually, startPooler, startPrimary } from "./cluster.ts"

const runTotals = (url) => ["run", "app", "--store", url, "--create-tables", ...FILE_FLAGS]

const SPENT = `SELECT "user", total FROM shop.spent ORDER BY 1`
const WRITE = 'INSERT INTO "shop"."spent"'
const REPLICATING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"

/** Its handler waits at the first row until the file `go` exists. */
const gatedTotals = () => {
  const inHandler =
    'if (!existsSync("go")) console.error("at the gate"); while (!existsSync("go")) yield* Effect.sleep(10)'
  const space = workspace(totalsFiles(totalsCode({ top: 'import { existsSync } from "node:fs"', inHandler })))
  return { ...space, published: () => (existsSync(space.path("out.jsonl")) ? space.read("out.jsonl") : "") }
}

/** A run whose commit of all three rows waits for a standby that has stopped. */
const heldByStandby = async (reach = async (url) => url, ...flags) => {
  const [primary, space] = [await startPrimary(), gatedTotals()]
  const standby = await primary.addStandby()
  const stopStandby = await standby.start()
  const proxy = await startProxy(await reach(primary.url))
  const run = space.start(...runTotals(proxy.url), ...flags)
  await run.until((stderr) => stderr.includes("at the gate"))
  await stopStandby()
  const committing = proxy.after([WRITE, COMMIT], ({ client, server }, chunk) => {
    server.write(chunk)
    client.pipe(server)
  })
  space.write("go", "")
  const link = await committing
  await eventually(() => primary.sql(`SELECT count(*) ${REPLICATING}`) === "1")
  return { ...space, primary, standby, run, link }
}

describe("a commit that waits for a synchronous standby", () => {
  it.each([
    ["its connection breaks", ({ link }) => link.client.destroy()],
    ["its session is ended", ({ primary }) => primary.sql(`SELECT pg_terminate_backend(pid) ${REPLICATING}`)],
    ["its wait is cancelled", ({ primary }) => primary.sql(`SELECT pg_cancel_backend(pid) ${REPLICATING}`)],
  ])("is published only once a promoted standby would have it, though %s", async (_, fault) => {
    const held = await heldByStandby()
    const { primary, standby, run, published, ok } = held
    fault(held)
    await sleep(3000)
    expect(published()).toBe("")

    await standby.start()
    expect(await run.ended).toMatchObject({ code: 0 })
    primary.crash()
    standby.promote()
    expect(primary.sql(SPENT, standby.url)).toBe("ann|115\nbob|20")
    await ok(...runTotals(standby.url))
    expect(published()).toBe(TOTALS)
  })

  it.each([
    ["directly", undefined],
    ["behind PgBouncer", startPooler],
  ])("shows in the log, the status and the metrics, and ends on SIGTERM, %s", async (_, reach) => {
    const port = await freePort()
    const { primary, standby, run, published, ok } = await heldByStandby(reach, "--listen", String(port))
    let log = ""
    void run.until((stderr) => void (log = stderr))
    await eventually(() => log.includes("waits for a synchronous standby"))
    expect(Number(/Waiting for (\d+) s/.exec(log)[1])).toBeLessThanOrEqual(10)
    expect(await ok("status", "app", "--store", primary.url)).toContain("waits for a synchronous standby")
    const metrics = async () => (await fetch(`http://127.0.0.1:${port}/metrics`)).text()
    await eventually(async () => /^weir_wait_seconds\S* [1-9]/m.test(await metrics()))

    run.child.kill("SIGTERM")
    expect(await run.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("without waiting any longer") })
    expect(published()).toBe("")
    await standby.start()
    await ok(...runTotals(primary.url))
    expect(published()).toBe(TOTALS)
  })
})

describe("a connection that goes silent", () => {
  it.each([
    ["before its COMMIT", [WRITE, COMMIT]],
    ["inside a commit", [WRITE]],
  ])("%s is logged and replaced", async (_, texts) => {
    const [{ url, sql }, { weir, read }] = [await startPrimary(), workspace(totalsFiles())]
    const proxy = await startProxy(url)
    void proxy.after(texts, () => {})
    expect(await weir(...runTotals(proxy.url))).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("gone silent"),
    })
    expect([read("out.jsonl"), sql(SPENT)]).toEqual([TOTALS, "ann|115\nbob|20"])
  })

  it.each([
    ["as the store opens", "server_version_num"],
    ["in a commit", WRITE],
  ])("along with the server, %s, is logged and ends on SIGTERM", async (_, text) => {
    const [{ url }, { start }] = [await startPrimary(), workspace(totalsFiles())]
    const proxy = await startProxy(url)
    void proxy.after([text], proxy.silence)
    const run = start(...runTotals(proxy.url))
    await run.until((stderr) => stderr.includes("gone silent, and so is a new one"))
    run.child.kill("SIGTERM")
    expect(await run.ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/without waiting|stopped while/) })
  })
})

it("lets a slow commit finish, even under a shorter transaction_timeout", async () => {
  const [{ url, sql }, { ok, weir, read }] = [await startPrimary(), workspace(totalsFiles())]
  await ok("table", "create", "app", "--store", url)
  sql(`CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(17); RETURN NULL; END';
    CREATE TRIGGER slow AFTER INSERT ON shop.spent EXECUTE FUNCTION slow();
    ALTER ROLE weir SET transaction_timeout = '2s'`)
  expect(await weir(...runTotals(url))).toMatchObject({ code: 0, stderr: expect.stringContaining("still running") })
  expect(read("out.jsonl")).toBe(TOTALS)
})

it("settles a lost reply behind PgBouncer", async () => {
  const [{ url, sql }, { ok, read }] = [await startPrimary(), workspace(totalsFiles())]
  const proxy = await startProxy(await startPooler(url))
  await Promise.all([proxy.after([WRITE, COMMIT], loseReply), ok(...runTotals(proxy.url))])
  expect([read("out.jsonl"), sql(SPENT)]).toEqual([TOTALS, "ann|115\nbob|20"])
})
