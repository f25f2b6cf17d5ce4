import { createServer, type RequestListener } from "node:http"
import type { AddressInfo } from "node:net"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { CompanionError } from "../../CompanionError.ts"
import { addressOf } from "../address.ts"

/** Gives the port. */
export const listenHttp: (
  host: string,
  port: number,
  answer?: RequestListener,
) => Effect.Effect<number, CompanionError, Scope.Scope> = Effect.fnUntraced(function* (host, port, answer) {
  const server = yield* Effect.acquireRelease(
    Effect.sync(() => createServer(answer)),
    (made) => Effect.callback<void>((resume) => made.close(() => resume(Effect.void)).closeAllConnections()),
  )
  return yield* Effect.callback<number, CompanionError>((resume) => {
    server.on("error", (cause) => {
      const message = `Cannot listen on ${addressOf(host, port)}: ${cause.message}`
      resume(Effect.fail(new CompanionError({ message, cause })))
    })
    server.listen({ host, port, exclusive: true }, () => resume(Effect.succeed((server.address() as AddressInfo).port)))
  })
})
