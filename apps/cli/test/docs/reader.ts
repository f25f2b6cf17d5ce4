// Someone who follows a page in an empty folder.
import { spawn } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import type { TestContext } from "vitest"
import { repository } from "../../../../test-support/files.ts"
import { script } from "../weir.ts"
import { type Block, blocksOf, transcriptOf } from "./pages.ts"

interface BlockOptions {
  /** What to put in place of the page's addresses. Each must occur. */
  readonly replacing?: Readonly<Record<string, string>>
  /** For a command that goes on until it is stopped. It is given all that has been printed. */
  readonly until?: (printed: string) => unknown
}

/** It takes the test's context, since the pages are followed side by side. */
export const reader = ({ expect, onTestFinished }: TestContext, parent = tmpdir()) => {
  mkdirSync(parent, { recursive: true })
  const folder = mkdtempSync(join(parent, "weir-docs-"))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  mkdirSync(join(folder, ".bin"))
  symlinkSync(script, join(folder, ".bin/weir"))
  symlinkSync(process.execPath, join(folder, ".bin/node"))
  symlinkSync(join(repository, "apps"), join(folder, "apps"))
  const env = { ...process.env, PATH: `${join(folder, ".bin")}:${process.env.PATH}` }

  const write = (file: string, text: string): void => {
    mkdirSync(dirname(join(folder, file)), { recursive: true })
    writeFileSync(join(folder, file), text)
  }

  /** Gives the standard output of a script that must succeed. */
  const shell = async (command: string, until?: BlockOptions["until"]): Promise<string> => {
    const child = spawn("sh", ["-ec", command], { cwd: folder, env, detached: true, stdio: ["ignore", "pipe", "pipe"] })
    let [stdout, stderr, hasEnded] = ["", "", false]
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text))
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text))
    const ended = new Promise((resolve) => child.on("close", resolve)).finally(() => (hasEnded = true))
    const stop = (): void => void (hasEnded || process.kill(-child.pid!, "SIGKILL"))
    onTestFinished(stop)
    if (until === undefined) {
      expect(await ended, `${command}\n${stderr}`).toBe(0)
    } else {
      await expect
        .poll(async () => hasEnded || (await until(stdout + stderr)), { timeout: 100_000, interval: 200 })
        .toBeTruthy()
      expect(hasEnded, `${command}\n${stderr}`).toBe(false)
      stop()
      await ended
    }
    return stdout
  }

  /** A command that matches `mayDiffer` only has to succeed, and runs without the filters that follow it. */
  const followBlocks = async (blocks: ReadonlyArray<Block>, mayDiffer?: RegExp): Promise<void> => {
    for (const block of blocks) {
      if (block.file !== undefined) write(block.file, block.text)
      if (block.language !== "console") continue
      for (const { command, shown } of transcriptOf(block)) {
        if (mayDiffer?.test(command)) await shell(command.split(" | ")[0])
        else expect(await shell(command), command).toBe(shown)
      }
    }
  }

  return {
    write,
    shell,
    followBlocks,
    read: (file: string): string => readFileSync(join(folder, file), "utf8"),

    /** Saves the page's `file=` blocks, and runs its `console` blocks, which must print what they show. */
    follow: (page: string): Promise<void> => followBlocks(blocksOf(page)),

    /** Saves the page's `file=` blocks alone. */
    save: (page: string): void => blocksOf(page).forEach(({ file, text }) => file !== undefined && write(file, text)),

    /** Runs the first `sh` block of the page that has `part` in it. */
    run: (page: string, part: string, { replacing = {}, until }: BlockOptions = {}): Promise<string> => {
      let text = blocksOf(page).find((block) => block.language === "sh" && block.text.includes(part))?.text ?? ""
      expect(text, page).toContain(part)
      for (const [shown, real] of Object.entries(replacing)) {
        expect(text, page).toContain(shown)
        text = text.replaceAll(shown, () => real)
      }
      return shell(text, until)
    },
  }
}

export const IMPRESSIONS = "timestamp,item_id,click\n2019-11-24 00:03:13+00:00,14,1\n"

/** For the click join: one hit, which is shown. */
export const HIT = '{"hit_id":"h2","hit_time":2000,"hit_payload":"ad"}'
export const SHOW = '{"hit_id":"h2","hit_time":2000,"action_time":2001,"is_click":false}'
