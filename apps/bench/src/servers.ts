// Servers of the benchmark's own, through `.ci/services`. Those that were started for the tests are left alone.
import { spawnSync } from "node:child_process"
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { inRepository } from "./paths.ts"
import { run } from "./processes.ts"

type Name = "kafka" | "postgres"
type Env = Readonly<Record<string, string>>

const started = new Map<Name, { readonly home: string; readonly env: Promise<Env> }>()

const scriptOf = (name: string): string => inRepository(`.ci/services/${name}`)

const launch = async (name: Name, home: string): Promise<Env> => {
  await run([scriptOf(name), "start"], { WEIR_SERVICE_HOME: home })
  const lines = readFileSync(join(home, "env"), "utf8").matchAll(/^(\w+)=(.*)$/gm)
  return Object.fromEntries(Array.from(lines, ([, key, value]) => [key, value]))
}

/** Starts it on first use, and gives the lines of its `env` file. */
export const server = (name: Name): Promise<Env> => {
  if (!started.has(name)) {
    mkdirSync(inRepository(".cache"), { recursive: true })
    const home = mkdtempSync(inRepository(`.cache/bench-${name}-`))
    // Under root, PostgreSQL runs as another user. If that one cannot enter, the data goes to /tmp, and maybe another disk.
    chmodSync(home, 0o755)
    started.set(name, { home, env: launch(name, home) })
  }
  return started.get(name)!.env
}

export const stopServers = (): void => {
  for (const [name, { home }] of started) {
    const env = { ...process.env, WEIR_SERVICE_HOME: home }
    const { status } = spawnSync(scriptOf(name), ["stop"], { env, stdio: ["ignore", "ignore", "inherit"] })
    if (status === 0) rmSync(home, { recursive: true, force: true })
    else console.error(`warning: ${name} could not be stopped. Its files are in ${home}`)
  }
  started.clear()
}
process.on("exit", stopServers)

/** The path of a Node that the Kafka client runs on. */
export const newerNode = async (): Promise<string> => {
  const wasStarted = existsSync(inRepository(".cache/services/node/env"))
  const { stdout } = await run([scriptOf("node"), "run", "--print", "process.execPath"])
  if (!wasStarted) await run([scriptOf("node"), "stop"])
  return stdout.trim().split("\n").at(-1)!
}
