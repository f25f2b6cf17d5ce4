// Starts companions on loopback ports, and runs the Python clients against them.
import { execFile, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { promisify } from "node:util"
import { repository } from "../../../../test-support/files.ts"
import { freePort, isListening } from "../../../../test-support/ports.ts"

const START_MILLIS = 60_000
const CLIENT_MILLIS = 280_000
const MAX_LOG_CHARACTERS = 4000

const python = join(repository, ".cache/flow-python/bin/python")
const script = (name: string): string => join(import.meta.dirname, "python", name)

export const weir = join(repository, "apps/cli/bin/weir.js")

/** For `describe.skipIf`. `.ci/install-peers` installs it. */
export const noSdk = spawnSync(python, ["-c", "import yt.yt.flow.library.python.companion"]).status !== 0

export interface Entrypoint {
  readonly executable: string
  readonly args: ReadonlyArray<string>
  readonly cwd?: string
}

export const weirCompanion = (dir: string): Entrypoint => ({
  executable: process.execPath,
  args: [weir, "companion", dir],
})

export const pythonCompanion = (name: string): Entrypoint => ({ executable: python, args: ["-B", script(name)] })

/** Starts it as a worker would, and kills it as a worker would once `use` is done. */
export const withCompanion = async <A>(
  { executable, args, cwd }: Entrypoint,
  use: (companion: { readonly port: number; readonly pid: number }) => Promise<A>,
): Promise<A> => {
  const port = await freePort()
  const config = `{port=${port};companion_process_count=1}`
  const child = spawn(executable, args, {
    cwd,
    env: { YT_FLOW_MODE: "Worker", YT_FLOW_COMPANION_CONFIG: config },
    stdio: ["ignore", "pipe", "pipe"],
  })
  let log = ""
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => (log = (log + text).slice(-MAX_LOG_CHARACTERS)))
  await once(child, "spawn")
  try {
    const deadline = Date.now() + START_MILLIS
    while (!(await isListening(port))) {
      const hasEnded = child.exitCode !== null || child.signalCode !== null
      if (hasEnded || Date.now() > deadline) throw new Error(`${executable} ${args.join(" ")} does not serve:\n${log}`)
      await sleep(50)
    }
    return await use({ port, pid: child.pid! })
  } finally {
    child.kill("SIGKILL")
  }
}

/** What the script has printed, as JSON. */
export const runClient = async (name: string, ...numbers: Array<number>) => {
  const args = ["-B", script(name), ...numbers.map(String)]
  return JSON.parse((await promisify(execFile)(python, args, { timeout: CLIENT_MILLIS })).stdout)
}
