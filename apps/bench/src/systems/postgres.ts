// A database for one run at a time.
import { join } from "node:path"
import { run } from "../processes.ts"
import { server } from "../servers.ts"

const DATABASE = "bench"

export const POSTGRES_SETTINGS: string =
  "PostgreSQL on loopback, without TLS, with its default settings, which include `fsync` and `synchronous_commit`"

const psql = async (...statements: ReadonlyArray<string>): Promise<string> => {
  const { WEIR_POSTGRES_BIN, WEIR_POSTGRES_URL } = await server("postgres")
  const commands = statements.map((statement) => `--command=${statement}`)
  const flags = ["--no-psqlrc", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
  return (await run([join(WEIR_POSTGRES_BIN, "psql"), ...flags, ...commands, WEIR_POSTGRES_URL])).stdout.trim()
}

/** Starts the server, and gives its version. */
export const startPostgres = async (): Promise<string> => {
  const [fsync, version] = (await psql("SHOW fsync", "SHOW server_version")).split(/\s/)
  if (fsync !== "on") throw new Error("PostgreSQL has fsync off, so its commits are not durable")
  return `PostgreSQL ${version}`
}

/** Leaves the server nothing to vacuum or write out during the next run. */
export const dropDatabase = async (): Promise<void> => {
  await psql(`DROP DATABASE IF EXISTS ${DATABASE} WITH (FORCE)`, "CHECKPOINT")
}

/** Gives its URL. */
export const createDatabase = async (): Promise<string> => {
  await psql(`CREATE DATABASE ${DATABASE}`)
  return new URL(`/${DATABASE}?sslmode=disable`, (await server("postgres")).WEIR_POSTGRES_URL).href
}
