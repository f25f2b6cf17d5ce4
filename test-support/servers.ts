// The real servers that `.ci/servers start` runs.
import { execFile } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { onTestFinished } from "vitest"
import { repository, scratchFolder } from "./files.ts"

export interface Server {
  /** The KEY=VALUE lines of its `env` file. */
  readonly env: Readonly<Record<string, string>>
  /** Stops it and starts it again, at the same address and with the same data. */
  readonly restart: () => Promise<void>
}

const sharedHome = (name: string): string => join(repository, ".cache/services", name)

const control = async (name: string, home: string, action: string): Promise<void> => {
  const env = { ...process.env, WEIR_SERVICE_HOME: home }
  await promisify(execFile)(join(repository, ".ci/services", name), [action], { env })
}

const serverAt = (name: string, home: string): Server => {
  const file = join(home, "env")
  const lines = existsSync(file) ? readFileSync(file, "utf8").matchAll(/^(\w+)=(.*)$/gm) : []
  return {
    env: Object.fromEntries(Array.from(lines, ([, key, value]) => [key, value])),
    restart: () => control(name, home, "restart"),
  }
}

/** For `describe.skipIf`: whether any of these services has not been started. */
export const noServer = (...names: Array<string>): boolean =>
  names.some((name) => !existsSync(join(sharedHome(name), "env")))

/** The server that all test files share, and use at once. Its `env` is empty if it has not been started. */
export const sharedServer = (name: string): Server => serverAt(name, sharedHome(name))

/** A server for the running test alone, which may restart it. The service's script must heed WEIR_SERVICE_HOME. */
export const ownServer = async (name: string): Promise<Server> => {
  const home = scratchFolder()
  onTestFinished(() => control(name, home, "stop"))
  await control(name, home, "start")
  return serverAt(name, home)
}
