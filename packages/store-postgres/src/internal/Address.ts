// Where to connect, and how safely. The settings mean what they do in libpq.
import type { PgConnection } from "@effect/sql-pg"
import * as Duration from "effect/Duration"
import * as Redacted from "effect/Redacted"
import { readFileSync } from "node:fs"
import { isIP } from "node:net"
import { userInfo } from "node:os"
import type { ConnectionOptions } from "node:tls"
import { readSettings, refuse, type Settings } from "./settings.ts"

export interface Address {
  /** The URL without its password and parameters. */
  readonly name: string
  readonly host: string
  readonly port: number
  readonly password: Redacted.Redacted | undefined
  readonly tls: ConnectionOptions | undefined
  /** Whether to go on without TLS if the server has none. */
  readonly tlsIsOptional: boolean
  /** Whether to start TLS without asking the server first. */
  readonly tlsIsDirect: boolean
  readonly channelBinding: "disable" | "prefer" | "require"
  /** The ways in which the server may ask Weir to log in, by their names in `require_auth`. */
  readonly authMethods: ReadonlyArray<string>
  readonly target: "any" | "primary" | "read-write"
  /** What the driver needs for its start-up message. */
  readonly config: PgConnection.Config
}

const TLS_VERSIONS = ["TLSv1.2", "TLSv1.3", "TLSv1", "TLSv1.1"] as const
const AUTH_METHODS = ["password", "md5", "scram-sha-256", "none", "gss", "sspi", "oauth"]

const oneOf = <const A extends string>(
  settings: Settings,
  name: keyof Settings,
  values: ReadonlyArray<A>,
): A | undefined =>
  settings[name] === undefined
    ? undefined
    : (values.find((value) => value === settings[name]) ?? refuse(`${name} must be one of ${values.join(", ")}`))

const readPem = (settings: Settings, name: keyof Settings): Buffer | undefined => {
  const file = settings[name]
  try {
    return file === undefined ? undefined : readFileSync(file)
  } catch (error) {
    return refuse(`the file that ${name} names cannot be read (${(error as NodeJS.ErrnoException).code})`)
  }
}

const tlsOptions = (host: string, mode: string, settings: Settings): ConnectionOptions => {
  const ca = settings.sslrootcert === "system" ? undefined : readPem(settings, "sslrootcert")
  // Anyone can get a certificate from a public authority, so there only the host's name proves anything.
  if (ca === undefined && (mode === "verify-ca" || (settings.sslrootcert === "system" && mode !== "verify-full"))) {
    refuse("give sslrootcert the file of the server's authority, or use sslmode=verify-full")
  }
  const rejectUnauthorized = mode === "verify-full" || ca !== undefined
  if (settings.sslcrl !== undefined && !rejectUnauthorized) refuse("sslcrl needs sslrootcert, or sslmode=verify-full")
  return {
    host,
    servername: oneOf(settings, "sslsni", ["0", "1"]) === "0" || isIP(host) ? undefined : host,
    ca,
    // Node reads only the first list of a file.
    crl: readPem(settings, "sslcrl")
      ?.toString()
      .split(/(?=-----BEGIN X509 CRL)/),
    cert: readPem(settings, "sslcert"),
    key: readPem(settings, "sslkey"),
    passphrase: settings.sslpassword,
    minVersion: oneOf(settings, "ssl_min_protocol_version", TLS_VERSIONS),
    maxVersion: oneOf(settings, "ssl_max_protocol_version", TLS_VERSIONS),
    rejectUnauthorized,
    ...(mode === "verify-full" ? {} : { checkServerIdentity: () => undefined }),
  }
}

const authMethods = ({ require_auth: list }: Settings): ReadonlyArray<string> => {
  if (list === undefined) return AUTH_METHODS
  const named = list.split(",")
  if (named.every((method) => AUTH_METHODS.includes(method))) return named
  if (!named.every((method) => method.startsWith("!") && AUTH_METHODS.includes(method.slice(1)))) {
    refuse(`require_auth must list some of ${AUTH_METHODS.join(", ")}, with a ! before all or none of them`)
  }
  return AUTH_METHODS.filter((method) => !named.includes(`!${method}`))
}

const wholeNumber = (name: string, text: string, least: number, most: number): number =>
  /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most
    ? Number(text)
    : refuse(`${name} must be a number from ${least} to ${most}`)

export const parseAddress = (url: string, environment: NodeJS.ProcessEnv): Address => {
  const settings = readSettings(url, environment)
  const { host = "localhost", user = userInfo().username, dbname = user } = settings
  const password = settings.password === undefined ? undefined : Redacted.make(settings.password)
  const sslmode =
    oneOf(settings, "sslmode", ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]) ??
    (settings.sslrootcert === "system" ? "verify-full" : "prefer")
  const tlsIsOptional = sslmode === "allow" || sslmode === "prefer"
  const tlsIsDirect = oneOf(settings, "sslnegotiation", ["postgres", "direct"]) === "direct"
  if (tlsIsDirect && (tlsIsOptional || sslmode === "disable")) refuse("sslnegotiation=direct needs sslmode=require")
  const port = wholeNumber("the port", settings.port ?? "5432", 1, 65_535)
  const seconds = wholeNumber("connect_timeout", settings.connect_timeout ?? "10", 0, 86_400)
  const isSocket = host.startsWith("/")
  const shownHost = isSocket ? encodeURIComponent(host) : host.includes(":") ? `[${host}]` : host
  return {
    name: `postgres://${encodeURIComponent(user)}@${shownHost}:${port}/${encodeURIComponent(dbname)}`,
    host,
    port,
    password,
    tls: sslmode === "disable" || isSocket ? undefined : tlsOptions(host, sslmode, settings),
    tlsIsOptional,
    tlsIsDirect,
    channelBinding: oneOf(settings, "channel_binding", ["disable", "prefer", "require"]) ?? "disable",
    authMethods: authMethods(settings),
    target: oneOf(settings, "target_session_attrs", ["any", "primary", "read-write"]) ?? "any",
    config: {
      database: dbname,
      username: user,
      password,
      connectTimeout: seconds === 0 ? Duration.infinity : Duration.seconds(seconds),
      applicationName: settings.application_name ?? settings.fallback_application_name ?? "weir",
      startupOptions: settings.options,
    },
  }
}
