// Reads a connection URL as libpq does. No message repeats a part of it, since any part may be a misplaced password.
import type { PgConnection } from "@effect/sql-pg"
import * as Duration from "effect/Duration"
import * as Redacted from "effect/Redacted"
import { readFileSync } from "node:fs"
import { userInfo } from "node:os"
import type { ConnectionOptions } from "node:tls"
import { failure } from "./failures.ts"

export interface Address {
  /** The URL without its password and parameters. */
  readonly name: string
  readonly config: PgConnection.Config
  /** Whether to go on without TLS if the server has none. */
  readonly tlsIsOptional: boolean
}

const VARIABLES = {
  host: "PGHOST",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  connect_timeout: "PGCONNECT_TIMEOUT",
  application_name: "PGAPPNAME",
  options: "PGOPTIONS",
} as const

type Settings = Partial<Record<keyof typeof VARIABLES, string>>

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]

const URL_PARTS =
  /^postgres(?:ql)?:\/\/(?:(?<user>[^:@/?]*)(?::(?<password>[^@/]*))?@)?(?:\[(?<ipv6>[\da-f:.]+)\]|(?<host>[^:@/?,]*))(?::(?<port>\d*))?(?:\/(?<dbname>[^?@]*))?(?:\?(?<query>[^@]*))?$/i

const FORM = "postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE"

const refuse = (problem: string): never => {
  throw failure("Invalid", problem)
}

const unescaped = (text: string): string => {
  try {
    return decodeURIComponent(text)
  } catch {
    return refuse("a % in it is not followed by the code of a character. Write % itself as %25")
  }
}

const readSettings = (url: string, environment: NodeJS.ProcessEnv): Settings => {
  const { query, ipv6, ...parts } =
    URL_PARTS.exec(url)?.groups ?? refuse(`expected ${FORM}, with one host. In a value, write @ as %40 and / as %2F`)
  const parameters = (query ? query.split("&") : []).map((pair) => pair.split(/=(.*)/s))
  if (parameters.some(([name, value]) => !Object.hasOwn(VARIABLES, name) || value === undefined)) {
    refuse(`it has a parameter that Weir does not know. These are known: ${Object.keys(VARIABLES).join(", ")}`)
  }
  const given = [...Object.entries({ ...parts, host: ipv6 ?? parts.host }), ...parameters]
  return Object.fromEntries(
    [
      ...Object.entries(VARIABLES).map(([name, variable]) => [name, environment[variable]]),
      ...given.map(([name, value]) => [name, value && unescaped(value)]),
    ].filter(([, value]) => value),
  )
}

const readPem = (settings: Settings, name: keyof Settings): Buffer | undefined => {
  const file = settings[name]
  try {
    return file === undefined ? undefined : readFileSync(file)
  } catch (error) {
    return refuse(`the file that ${name} names cannot be read (${(error as NodeJS.ErrnoException).code})`)
  }
}

const tlsOptions = (mode: string, settings: Settings): ConnectionOptions => {
  const ca = settings.sslrootcert === "system" ? undefined : readPem(settings, "sslrootcert")
  // Anyone can get a certificate from a public authority, so there only the host's name proves anything.
  if (ca === undefined && (mode === "verify-ca" || (settings.sslrootcert === "system" && mode !== "verify-full"))) {
    refuse("give sslrootcert the file of the server's authority, or use sslmode=verify-full")
  }
  return {
    ca,
    cert: readPem(settings, "sslcert"),
    key: readPem(settings, "sslkey"),
    rejectUnauthorized: mode === "verify-full" || ca !== undefined,
    ...(mode === "verify-full" ? {} : { checkServerIdentity: () => undefined }),
  }
}

const wholeNumber = (name: string, text: string, least: number, most: number): number =>
  /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most
    ? Number(text)
    : refuse(`${name} must be a number from ${least} to ${most}`)

export const parseAddress = (url: string, environment: NodeJS.ProcessEnv): Address => {
  const settings = readSettings(url, environment)
  const { host = "localhost", user = userInfo().username, dbname = user, password } = settings
  const { sslmode = settings.sslrootcert === "system" ? "verify-full" : "prefer" } = settings
  if (!SSL_MODES.includes(sslmode)) refuse(`sslmode must be one of ${SSL_MODES.join(", ")}`)
  const port = wholeNumber("the port", settings.port ?? "5432", 1, 65_535)
  const seconds = wholeNumber("connect_timeout", settings.connect_timeout ?? "10", 0, 86_400)
  const isSocket = host.startsWith("/")
  const shownHost = isSocket ? encodeURIComponent(host) : host.includes(":") ? `[${host}]` : host
  return {
    name: `postgres://${encodeURIComponent(user)}@${shownHost}:${port}/${encodeURIComponent(dbname)}`,
    tlsIsOptional: sslmode === "allow" || sslmode === "prefer",
    config: {
      host,
      port,
      database: dbname,
      username: user,
      password: password === undefined ? undefined : Redacted.make(password),
      ssl: sslmode === "disable" || isSocket ? false : tlsOptions(sslmode, settings),
      connectTimeout: seconds === 0 ? Duration.infinity : Duration.seconds(seconds),
      applicationName: settings.application_name ?? "weir",
      startupOptions: settings.options,
    },
  }
}
