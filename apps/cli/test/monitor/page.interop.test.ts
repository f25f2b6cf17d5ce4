// The page of `weir run --ui` in a real Chromium.
import { appendFileSync, existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { chromium, type Locator } from "playwright-core"
import { onTestFinished } from "vitest"
import { repository } from "../../../../test-support/files.ts"
import { workspace } from "../weir.ts"
import { originOf } from "./served.ts"

const executablePath =
  process.env.WEIR_CHROMIUM ||
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find((file) => existsSync(file))
if (executablePath === undefined)
  console.warn("Skipped: the page's test. It needs chromium on PATH, or WEIR_CHROMIUM. See .ci/install-peers.")

const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
const MARKUP = "<img src=x onerror=alert(1)>"
const START = 1_714_215_000

const hit = (second: number): string =>
  `${JSON.stringify({ hit_id: `hit-${second}`, hit_time: START + second, hit_payload: MARKUP })}\n`
const show = (second: number): string =>
  `${JSON.stringify({ hit_id: `hit-${second}`, hit_time: START + second, action_time: START + second, is_click: false })}\n`

const patiently = { timeout: 30_000 }
const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), patiently)

describe.skipIf(executablePath === undefined)("the page", () => {
  it("names a stalled input, shows state as text, finds a key, and says when the run has ended", async () => {
    const hits = Array.from({ length: 12 }, (_, index) => hit(100 + index)).join("")
    const { start, path, ok } = workspace({ "hits.jsonl": hits, "<b>actions.jsonl": show(0) })
    const files = "--input hit=hits.jsonl --input action=<b>actions.jsonl --output joined_action=out.jsonl"
    const flags = `${files} --create-tables --follow --ui --listen 0`.split(" ")
    const run = start("run", join(repository, "apps/examples/wait-click-join"), ...flags)
    const hash = ok("hash", '"hit-105"')
    const browser = await chromium.launch({ executablePath: executablePath!, args: QUIET })
    onTestFinished(() => browser.close())
    const page = await browser.newPage()
    const [requests, dialogs, errors]: Array<Array<string>> = [[], [], []]
    page.on("request", (request) => requests.push(request.url()))
    page.on("dialog", (dialog) => void (dialogs.push(dialog.message()), dialog.dismiss()))
    page.on("pageerror", (error) => errors.push(error.message))
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && errors.push(message.text()))
    const origin = await originOf(run)
    await page.goto(origin)
    const region = (name: string): Locator => page.getByRole("region", { name, exact: true })

    await textOf(region("What holds the timers")).toMatch(/13 timers wait in join\/timer.*held by \S*<b>actions\.jsonl/)
    await textOf(region("Inputs").getByRole("row").filter({ hasText: "holds the timers" })).toContain("<b>actions")
    await textOf(region("Pipeline").locator(".source.holds")).toContain("action_queue")

    const state = region("State")
    const press = (name: string): Promise<void> => state.getByRole("button", { name }).click()
    const cells = state.getByRole("cell")
    await press("Refresh")
    await press("Next")
    await textOf(state).toContain("Page 2")
    expect(await state.locator("tbody tr").count()).toBe(3)

    await state.getByLabel("hit_id").fill("hit-105")
    await state.getByLabel("hit_time").fill("noon")
    await press("Look up")
    await textOf(state.getByRole("alert")).toMatch(/not a key of this table.*hit_time/)
    await state.getByLabel("hit_time").fill(String(START + 105))
    await press("Look up")
    await textOf(state).toContain("One row has that key.")
    const expected = [(await hash).trim(), "hit-105", String(START + 105), MARKUP]
    expect((await cells.allInnerTexts()).slice(0, 4)).toEqual(expected)
    expect(await page.locator("main img, main b").count()).toBe(0)

    await page.setViewportSize({ width: 360, height: 700 })
    await expect.poll(() => page.evaluate("document.documentElement.scrollWidth"), patiently).toBe(360)

    appendFileSync(path("<b>actions.jsonl"), show(500))
    await textOf(region("What holds the timers")).toMatch(/held by \S*hits\.jsonl/)

    run.child.kill("SIGINT")
    await textOf(page.getByRole("status")).toContain("The run has ended: it was stopped")
    expect((await run.ended).code).toBe(130)
    expect(requests).toContain(`${origin}/main.js`)
    expect([requests.filter((url) => !url.startsWith(`${origin}/`)), dialogs, errors]).toEqual([[], [], []])
  })
})
