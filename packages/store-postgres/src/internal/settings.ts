// The settings of a connection, from its URL and from libpq's variables. No message repeats a part of the URL, since any
// part may be a misplaced password.
import { failure } from "./failures.ts"

const VARIABLES = {
  host: "PGHOST",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcrl: "PGSSLCRL",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslpassword: undefined,
  sslsni: "PGSSLSNI",
  sslnegotiation: "PGSSLNEGOTIATION",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
  channel_binding: "PGCHANNELBINDING",
  require_auth: "PGREQUIREAUTH",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  connect_timeout: "PGCONNECT_TIMEOUT",
  application_name: "PGAPPNAME",
  fallback_application_name: undefined,
  options: "PGOPTIONS",
} as const

export type Settings = Partial<Record<keyof typeof VARIABLES, string>>

/** Settings that protect a connection in a way that Weir lacks: each one's variable, and the values that ask for nothing. */
const UNSUPPORTED: Readonly<Record<string, readonly [string, ...Array<string>]>> = {
  gssencmode: ["PGGSSENCMODE", "disable", "prefer"],
  sslcertmode: ["PGSSLCERTMODE", "allow"],
  sslcrldir: ["PGSSLCRLDIR"],
  requirepeer: ["PGREQUIREPEER"],
  hostaddr: ["PGHOSTADDR"],
  service: ["PGSERVICE"],
}

/** Hints to other clients that have no bearing on security or on results. */
const IGNORED =
  /^(keepalives(_idle|_interval|_count)?|tcp_user_timeout|sslcompression|load_balance_hosts|client_encoding|pgbouncer|supa)$/

const FORM = "postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE"

export const refuse = (problem: string): never => {
  throw failure("Invalid", problem)
}

const unescaped = (text: string): string => {
  try {
    return decodeURIComponent(text)
  } catch {
    return refuse("a % in it is not followed by the code of a character. Write % itself as %25")
  }
}

/** Stands in for a host that is left out, which `URL` does not allow beside a user or a port. */
const NO_HOST = "no-host.invalid"

/** libpq gives no meaning to `#`, to `+`, or to a `?` in the password, so these are escaped for `URL`. */
const toStandard = (url: string): string =>
  url
    .replaceAll(/[#+\s]/g, encodeURIComponent)
    .replace(/(?<=^\w+:\/\/[^:/?]*:)[^/]*(?=@)/, (password) => password.replaceAll("?", "%3F"))
    .replace(/^\w+:\/\/(?:[^/?@]*@)?(?=[:/?]|$)/, `$&${NO_HOST}`)

const readUrl = (text: string): Array<[string, string]> => {
  const standard = toStandard(text)
  // An `@` anywhere else means that a password was cut in two, and its end would be shown as a host or a database.
  const isClear = /^postgres(ql)?:\/\/([^/?@]*@)?[^@]*$/i.test(standard) && URL.canParse(standard)
  if (!isClear || new URL(standard).hostname.includes(",")) {
    refuse(`expected ${FORM}, with one host and a port up to 65535. In a value, write @ as %40 and / as %2F`)
  }
  const { username, password, hostname, port, pathname, search, searchParams } = new URL(standard)
  // `searchParams` would let a stray `%` pass.
  unescaped(search)
  if (/[?&][^=&]+(&|$)/.test(search)) refuse("it has a parameter without a value, which Weir does not know")
  const host = hostname === NO_HOST ? "" : hostname.replace(/^\[(.*)\]$/, "$1")
  const parts = Object.entries({ user: username, password, host, port, dbname: pathname.slice(1) })
  return [...parts.map(([name, value]): [string, string] => [name, unescaped(value)]), ...searchParams]
}

export const readSettings = (url: string, environment: NodeJS.ProcessEnv): Settings => {
  const parameters = readUrl(url)
  // `ssl=true` is JDBC's way to ask for TLS, which libpq takes too.
  const given = parameters.filter(([name, value]) => name !== "ssl" || value !== "true")
  if (given.some(([name]) => !Object.hasOwn({ ...VARIABLES, ...UNSUPPORTED }, name) && !IGNORED.test(name))) {
    refuse(`it has a parameter that Weir does not know. These are known: ${Object.keys(VARIABLES).join(", ")}`)
  }
  const settings: Record<string, string> = Object.fromEntries(
    [
      ["sslmode", environment.PGREQUIRESSL?.startsWith("1") && "require"],
      ...Object.entries(VARIABLES).map(([name, variable]) => [name, variable && environment[variable]]),
      ...given,
    ].filter(([, value]) => value),
  )
  if (given.length < parameters.length && !settings.sslmode?.startsWith("verify-") && settings.sslrootcert !== "system")
    settings.sslmode = "require"
  for (const [name, [variable, ...harmless]] of Object.entries(UNSUPPORTED)) {
    const value = settings[name] ?? environment[variable]
    if (!value || harmless.includes(value)) continue
    const allowed = harmless.length > 0 ? `can only be ${harmless.join(" or ")}` : "is not supported"
    refuse(`${name} ${allowed}, and Weir does not connect while the URL or ${variable} asks for more`)
  }
  return settings
}
