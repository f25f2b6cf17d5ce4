import { appendFileSync } from "node:fs"
import { expect, it, onTestFinished } from "vitest"
import { Connection } from "../../../packages/store-sqlite/src/internal/Connection.ts"
import { RUN, totalsCode, totalsFiles } from "./totals.ts"
import { workspace } from "./weir.ts"

/** A run that follows its input, once it has published the first rows. */
const startFollowing = async (code = totalsCode()) => {
  const space = workspace({ ...totalsFiles(code), "out.jsonl": "" })
  const running = space.start(...RUN, "--follow")
  const untilPublished = (total: number) => running.until(() => space.read("out.jsonl").includes(`:${total}}`))
  await untilPublished(115)
  const pay = (row: string): void => appendFileSync(space.path("in.csv"), `${row}\n`)
  const scan = (store: string): Promise<string> => space.ok("table", "scan", "//shop/spent", "--store", store)
  return { ...space, running, untilPublished, pay, scan }
}

it("weir backup copies the store of a running pipeline, and takes only a SQLite file", async () => {
  const { ok, weir, scan } = await startFollowing()
  await ok("backup", "copy.db", "--store", "s.db")
  expect(await scan("copy.db")).toContain('"user":"ann","total":115')
  expect(await weir("backup", "other.db", "--store", "memory:")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("must be the path of a SQLite file"),
  })
})

it("what a run publishes after it has copied its own store is still there after a kill", async () => {
  const top = 'import { copyFileSync } from "node:fs"'
  const code = totalsCode({ top, inHandler: 'if (user === "copy") copyFileSync("s.db", "copy.db")' })
  const { running, untilPublished, pay, scan } = await startFollowing(code)
  pay("copy,7")
  await untilPublished(7)
  await scan("s.db")
  pay("eve,8")
  await untilPublished(8)
  running.child.kill("SIGKILL")
  await running.ended
  expect(await scan("s.db")).toContain('"user":"eve","total":8')
})

it("a run says that it waits for a locked store, and gives up on SIGTERM", { timeout: 60_000 }, async () => {
  const { running, path, pay } = await startFollowing()
  const user = new Connection(path("s.db"))
  onTestFinished(() => user.close())
  user.exec("PRAGMA busy_timeout = 30000; BEGIN IMMEDIATE")
  pay("eve,8")
  await running.until((stderr) => stderr.includes("Waiting for SQLite store"))
  running.child.kill("SIGTERM")
  expect(await running.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("was asked to stop") })
})
