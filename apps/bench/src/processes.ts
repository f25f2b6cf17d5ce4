import { type ChildProcess, spawn } from "node:child_process"
import { setTimeout as sleep } from "node:timers/promises"
import { watchMemory } from "./memory.ts"

export type Command = readonly [program: string, ...args: Array<string>]

export interface Measurement {
  /** Of the whole process, start-up included. */
  readonly seconds: number
  readonly peakMegabytes: number
}

export interface Ended extends Measurement {
  /** The end of its standard output. */
  readonly stdout: string
}

export interface Started {
  readonly child: ChildProcess
  readonly began: number
  /** Fails unless the process exits with 0, or is ended through `child.kill`. */
  readonly ended: Promise<Ended>
}

const KEPT_CHARACTERS = 8000
const POLL_MILLISECONDS = 2
const MAX_WAIT_MILLISECONDS = 300_000

const running = new Set<ChildProcess>()
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")))

export const start = ([program, ...args]: Command, env: NodeJS.ProcessEnv = {}): Started => {
  const began = performance.now()
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] })
  running.add(child)
  const stopWatching = child.pid === undefined ? () => 0 : watchMemory(child.pid)
  const printed = { stdout: "", stderr: "" }
  for (const name of ["stdout", "stderr"] as const) {
    child[name].on("data", (data) => (printed[name] = (printed[name] + data).slice(-KEPT_CHARACTERS)))
  }
  const ended = new Promise<Ended>((resolve, reject) => {
    child.on("error", (cause) => reject(new Error(`Cannot start ${program}: ${cause.message}`)))
    child.on("close", (code, signal) => {
      const seconds = (performance.now() - began) / 1000
      const peakMegabytes = stopWatching()
      running.delete(child)
      if (code === 0 || child.killed) resolve({ seconds, peakMegabytes, stdout: printed.stdout })
      else
        reject(
          new Error(`${program} ${args.join(" ")} ended with ${code ?? signal}:\n${printed.stdout}${printed.stderr}`),
        )
    })
  })
  return { child, began, ended }
}

/** Asks `isDone` again and again while the process runs, and gives the seconds from its start until it is. */
export const secondsUntil = async (started: Started, isDone: () => boolean | Promise<boolean>): Promise<number> => {
  const { child, ended, began } = started
  while (performance.now() - began < MAX_WAIT_MILLISECONDS) {
    const hadEnded = child.exitCode !== null || child.signalCode !== null
    if (await isDone()) return (performance.now() - began) / 1000
    if (hadEnded) break
    await Promise.race([sleep(POLL_MILLISECONDS), ended])
  }
  child.kill("SIGKILL")
  await ended
  throw new Error(`${child.spawnargs.join(" ")} did not get ready`)
}

export const run = (command: Command, env?: NodeJS.ProcessEnv): Promise<Ended> => start(command, env).ended

/** Runs a script that calls the engine itself, with one of the V8 flags that the `weir` command sets. */
export const engineProgram = (script: string, ...args: ReadonlyArray<string>): Command => [
  process.execPath,
  "--no-allocation-site-pretenuring",
  script,
  ...args,
]
