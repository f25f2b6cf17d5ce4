import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import type { YtError } from "../../YtError.ts"
import type { Options } from "./Options.ts"
import { checked, millis, refuse, wholeNumber } from "../checks.ts"
import { localError } from "../errors.ts"
import { defaultRetry, type RetryPolicy } from "../retry.ts"
import type { Split } from "../rowWriter.ts"
import { parseAddress } from "./address.ts"

interface Token {
  readonly secret: Redacted.Redacted<string>
  /** Where it came from, for messages. */
  readonly source: string
}

export interface Settings {
  readonly address: URL
  readonly token: Token | undefined
  readonly discovery: boolean
  readonly proxyRole: string | undefined
  readonly ca: Array<string> | undefined
  readonly compression: boolean
  readonly connectTimeout: number
  readonly requestTimeout: number
  readonly retry: RetryPolicy
  readonly split: Split
}

const label = { name: "YTsaurus client" }

/** An empty variable counts as unset. */
const variable = (name: string): Effect.Effect<string | undefined, YtError> =>
  Config.option(Config.String(name)).pipe(
    Effect.map((value) => Option.getOrUndefined(value)?.trim() || undefined),
    Effect.mapError(() => localError(label, "Invalid", `${name} cannot be read`)),
  )

const toToken = (text: string, source: string): Effect.Effect<Token | undefined, YtError> =>
  checked(label, () => {
    const token = text.trim()
    if (!/^[!-~]*$/.test(token)) refuse(`the token from ${source} is not one word of printable ASCII`)
    return token === "" ? undefined : { secret: Redacted.make(token), source }
  })

const tokenFromFile = (path: string, ifMissing: "fail" | "none"): Effect.Effect<Token | undefined, YtError> =>
  Effect.tryPromise({
    try: () => readFile(path, "utf8"),
    catch: (error) => (error as NodeJS.ErrnoException).code,
  }).pipe(
    Effect.catch((code) =>
      ifMissing === "none" && (code === "ENOENT" || code === "ENOTDIR")
        ? Effect.succeed("")
        : Effect.fail(localError(label, "Invalid", `the token file ${path} cannot be read (${code})`)),
    ),
    Effect.flatMap((text) => toToken(text, path)),
  )

const findToken = Effect.fnUntraced(function* (given: Options["token"]) {
  if (given === null) return undefined
  if (given !== undefined) {
    yield* checked(label, () => Redacted.isRedacted(given) || refuse('"token" must be made with Redacted.make'))
    return yield* toToken(Redacted.value(given), "the `token` option")
  }
  const text = yield* variable("YT_TOKEN")
  if (text !== undefined) return yield* toToken(text, "YT_TOKEN")
  const path = yield* variable("YT_TOKEN_PATH")
  if (path !== undefined) return yield* tokenFromFile(path, "fail")
  const home = (yield* variable("HOME")) ?? (yield* variable("USERPROFILE"))
  return home === undefined ? undefined : yield* tokenFromFile(join(home, ".yt", "token"), "none")
})

const toAddress = (proxy: string | undefined): URL => {
  if (proxy === undefined) return refuse("no proxy is given: set YT_PROXY, or the `proxy` option")
  // What stands before an "@" may be a password.
  const shown = JSON.stringify(proxy.replace(/^.*@/s, "…@"))
  return (
    parseAddress(proxy, "http:") ??
    refuse(`the proxy ${shown} is not host, host:port, or such a URL with http or https`)
  )
}

export const loadSettings = Effect.fnUntraced(function* (options: Options): Effect.fn.Return<Settings, YtError> {
  const proxy = options.proxy ?? (yield* variable("YT_PROXY"))
  const { retry, split, ca } = options
  const settings = yield* checked(label, () => ({
    address: toAddress(proxy),
    discovery: options.discovery ?? true,
    proxyRole: options.proxyRole,
    ca: ca === undefined ? undefined : [ca].flat(),
    compression: options.compression ?? true,
    connectTimeout: millis("connectTimeout", options.connectTimeout, 5000),
    requestTimeout: millis("requestTimeout", options.requestTimeout, 60_000),
    retry: {
      attempts: wholeNumber("retry.attempts", retry?.attempts ?? defaultRetry.attempts, 1),
      baseDelay: millis("retry.baseDelay", retry?.baseDelay, defaultRetry.baseDelay, 0),
      maxDelay: millis("retry.maxDelay", retry?.maxDelay, defaultRetry.maxDelay, 0),
      within: millis("retry.within", retry?.within, defaultRetry.within, 0),
    },
    split: {
      rows: wholeNumber("split.rows", split?.rows ?? 50_000, 1),
      bytes: wholeNumber("split.bytes", split?.bytes ?? 16 * 2 ** 20, 1),
    },
  }))
  return { ...settings, token: yield* findToken(options.token) }
})
