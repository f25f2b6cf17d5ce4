// Finds the data proxies. They and the configured address are the only places that a request goes to.
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import type { Failure } from "../errors.ts"
import { parseJson } from "../json.ts"
import { parseAddress } from "./address.ts"
import { readAll, type Send } from "./connections.ts"
import type { Settings } from "./settings.ts"

export interface Proxies {
  readonly choose: Effect.Effect<URL, Failure>
  /** Skips this proxy until the next refresh. */
  readonly avoid: (proxy: URL) => void
}

const REFRESH_MILLIS = 60_000
const MAX_LIST_BYTES = 2 ** 20
/** The list begins with the least loaded. Choosing among several keeps clients from all picking one. */
const CANDIDATES = 3

const fetchHosts = (send: Send, { address, proxyRole }: Settings): Effect.Effect<Array<URL>, Failure> =>
  Effect.gen(function* () {
    const target = proxyRole === undefined ? "/hosts" : `/hosts?${new URLSearchParams({ role: proxyRole })}`
    const reply = yield* send(address, { method: "GET", target, headers: { Accept: "application/json" } })
    const names = parseJson((yield* readAll(reply, MAX_LIST_BYTES)).toString())
    const unusable = (text: string): Effect.Effect<never, Failure> =>
      Effect.fail({ ...reply.failure(text), reason: "Failed", hint: 'Check the address, or set "discovery" to false.' })
    if (!Yson.isList(names)) return yield* unusable("the reply is not a JSON list")
    const hosts = names
      .flatMap((name) => (typeof name === "string" && parseAddress(name, address.protocol)) || [])
      .filter((host) => address.protocol === "http:" || host.protocol === "https:")
    if (hosts.length > 0 || names.length === 0) return hosts
    return yield* unusable(`none is a plain ${address.protocol.slice(0, -1)} address`)
  }).pipe(
    Effect.scoped,
    Effect.catch((failure) =>
      failure.status === 404
        ? Effect.succeed([])
        : // Whatever became of this request, the command itself was not sent.
          Effect.fail<Failure>({
            ...failure,
            stage: "unsent",
            status: undefined,
            text: `asking for the data proxies: ${failure.text}`,
          }),
    ),
  )

export const makeProxies = (send: Send, settings: Settings): Proxies => {
  if (!settings.discovery) return { choose: Effect.succeed(settings.address), avoid: () => {} }
  let listed: ReadonlyArray<URL> = []
  let usable: ReadonlyArray<URL> = []
  let refreshAt = 0
  let lastFailure: Failure | undefined
  let refreshes = 0
  const oneAtATime = Semaphore.makeUnsafe(1)
  const pick = (): URL => usable[Math.floor(Math.random() * Math.min(CANDIDATES, usable.length))]

  const refresh = Effect.match(fetchHosts(send, settings), {
    onSuccess: (hosts) => {
      listed = hosts.length > 0 ? hosts : [settings.address]
      lastFailure = undefined
    },
    onFailure: (failure) => void (lastFailure = failure),
  }).pipe(
    Effect.map(() => {
      // If a refresh fails, the old list stays in use.
      usable = listed
      refreshAt = performance.now() + REFRESH_MILLIS
      refreshes++
    }),
  )

  const choose = Effect.suspend(() => {
    if (usable.length > 0 && performance.now() < refreshAt) return Effect.succeed(pick())
    const seen = refreshes
    // Concurrent callers share one refresh.
    return oneAtATime.withPermit(Effect.suspend(() => (refreshes === seen ? refresh : Effect.void))).pipe(
      Effect.flatMap(() => {
        if (listed.length === 0) return Effect.fail(lastFailure!)
        return Effect.succeed(usable.length > 0 ? pick() : listed[0])
      }),
    )
  })
  return { choose, avoid: (proxy) => void (usable = usable.filter((each) => each.origin !== proxy.origin)) }
}
