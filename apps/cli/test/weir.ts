// Runs the built command as a script would.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, onTestFinished } from "vitest"
import { repository, scratchFolder } from "../../../test-support/files.ts"
import { type Outcome, runInHost } from "./reuse/runInHost.ts"

export const script = join(repository, "apps/cli/bin/weir.js")

export type { Outcome }

export interface Running {
  readonly child: ChildProcessWithoutNullStreams
  readonly ended: Promise<Outcome>
  /** Waits until the condition holds or the process has ended. */
  readonly until: (condition: (stderr: string) => boolean) => Promise<void>
}

const launch = (cwd: string, program: string, args: ReadonlyArray<string>): Running => {
  const child = spawn(program, args, { cwd })
  onTestFinished(() => void child.kill("SIGKILL"))
  let [stdout, stderr, hasEnded] = ["", "", false]
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text))
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text))
  const ended = new Promise<Outcome>((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => {
      hasEnded = true
      resolve({ code, signal, stdout, stderr })
    })
  })
  const until: Running["until"] = async (condition) => {
    const isDone = (): boolean => hasEnded || condition(stderr)
    while (!isDone()) await sleep(2)
  }
  return { child, ended, until }
}

export const finish = ({ child, ended }: Running): Promise<Outcome> => {
  child.stdin.end()
  return ended
}

/** Standard input, the JSON log, the help and the module for threads are set up once in a process. */
const NEEDS_NEW_PROCESS = /(^|=)-$|^--(log-format|help|version|threads)\b|^-h$/

/**
 * A scratch folder outside the repository, with these files in it. `start` and `shell` always make a new process. In
 * the unit, slow and interop tests, `weir` and `ok` reuse one, unless `newProcesses` is set.
 */
export const workspace = (
  files: Record<string, string> = {},
  { newProcesses = process.env.WEIR_NEW_PROCESSES !== "0" } = {},
) => {
  const folder = scratchFolder()
  const path = (name: string): string => join(folder, name)
  const write = (name: string, text: string): void => {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), text)
  }
  for (const [name, text] of Object.entries(files)) write(name, text)
  const start = (...args: Array<string>): Running => launch(folder, process.execPath, [script, ...args])
  const weir = (...args: Array<string>): Promise<Outcome> =>
    newProcesses || args.some((word) => NEEDS_NEW_PROCESS.test(word))
      ? finish(start(...args))
      : runInHost(folder, [process.execPath, script, ...args])
  return {
    path,
    write,
    read: (name: string): string => readFileSync(path(name), "utf8"),
    start,
    weir,
    /** Gives the standard output of a command that must succeed. */
    ok: async (...args: Array<string>): Promise<string> => {
      const { code, stdout, stderr } = await weir(...args)
      expect(code, stderr).toBe(0)
      return stdout
    },
    shell: (command: string): Promise<Outcome> => finish(launch(folder, "sh", ["-c", command])),
  }
}

export const lines = (text: string): Array<string> => text.split("\n").filter((line) => line !== "")

/** For comparing JSON Lines whatever their order and spacing. */
export const sortedRows = (text: string): Array<string> =>
  lines(text)
    .map((line) => JSON.stringify(JSON.parse(line)))
    .sort()
