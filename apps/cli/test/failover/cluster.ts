// A primary, a standby and a pooler on loopback, for the running test alone.
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { appendFileSync, chmodSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { onTestFinished, vi } from "vitest"
import { withParts } from "../../../../packages/store-postgres/test/support.ts"
import { scratchFolder } from "../../../../test-support/files.ts"
import { freePort, isListening } from "../../../../test-support/ports.ts"
import { ownServer } from "../../../../test-support/servers.ts"

/** Neither PostgreSQL nor PgBouncer runs as root. */
const asOwner = (...command: Array<string>): [string, Array<string>] =>
  process.getuid() === 0
    ? ["setpriv", ["--reuid=65534", "--regid=65534", "--clear-groups", ...command]]
    : [command[0], command.slice(1)]

const openFolder = (): string => {
  const folder = scratchFolder()
  chmodSync(folder, 0o777)
  return folder
}

export const eventually = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 60_000, interval: 100 })

/** Gives the function that stops the program. */
const serve = async (port: number, signal: NodeJS.Signals, ...command: Array<string>) => {
  const child = spawn(...asOwner(...command), { cwd: "/", stdio: "ignore" })
  const ended = once(child, "exit")
  const stop = async () => void (child.kill(signal), await ended)
  onTestFinished(stop)
  await eventually(() => isListening(port))
  return stop
}

export const startPrimary = async () => {
  const { env } = await ownServer("postgres")
  const url = env.WEIR_POSTGRES_URL
  const program = (name: string) => join(env.WEIR_POSTGRES_BIN, name)
  const sql = (text: string, at = url) =>
    execFileSync(program("psql"), ["-XAtq", "-v", "ON_ERROR_STOP=1", at], { input: text, stdio: "pipe" })
      .toString()
      .trim()

  /** The standby is synchronous, and stopped. */
  const addStandby = async () => {
    const [data, port] = [join(openFolder(), "data"), await freePort()]
    const source = `${url}?sslmode=disable`
    execFileSync(...asOwner(program("pg_basebackup"), "-d", source, "-D", data, "-R", "-N", "-c", "fast"), { cwd: "/" })
    appendFileSync(join(data, "postgresql.conf"), `port = ${port}\n`)
    sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()")
    const standbyUrl = withParts(url, { port: String(port) })
    const start = async () => {
      const stop = await serve(port, "SIGQUIT", program("postgres"), "-D", data)
      await eventually(() => sql("SELECT sync_state FROM pg_stat_replication") === "sync")
      return stop
    }
    return { url: standbyUrl, start, promote: () => sql("SELECT pg_promote()", standbyUrl) }
  }

  const crash = () =>
    execFileSync(...asOwner(program("pg_ctl"), "stop", "-m", "immediate", "-D", sql("SHOW data_directory")), {
      cwd: "/",
    })
  return { url, sql, addStandby, crash }
}

/** Gives the URL of a PgBouncer that hands each transaction to any of three sessions. */
export const startPooler = async (url: string): Promise<string> => {
  const [folder, port, { username, password, port: serverPort }] = [openFolder(), await freePort(), new URL(url)]
  writeFileSync(join(folder, "users"), `"${username}" "${password}"\n`)
  const settings = [
    "[databases]",
    `* = host=127.0.0.1 port=${serverPort}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    `auth_file = ${join(folder, "users")}`,
    "pool_mode = transaction",
    "default_pool_size = 3",
    "server_round_robin = 1",
  ]
  writeFileSync(join(folder, "pgbouncer.ini"), `${settings.join("\n")}\n`)
  await serve(port, "SIGKILL", "pgbouncer", join(folder, "pgbouncer.ini"))
  return withParts(url, { port: String(port) })
}
