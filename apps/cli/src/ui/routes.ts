// The routes behind the page.
import { readFile } from "node:fs/promises"
import { Store } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as HttpRouter from "effect/http/HttpRouter"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import { CommandError } from "../CommandError.ts"
import { plainText, type Routes } from "../monitor/server.ts"
import { withoutOwnPasswords } from "../messages/passwords.ts"
import type { Live } from "./protocol.ts"
import { lookUp, readPage, type Table } from "./rows.ts"

const FILES = [
  ["/", "index.html", "text/html"],
  ["/main.js", "main.js", "text/javascript"],
  ["/main.css", "main.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const

export const fileRoutes: Effect.Effect<Routes, CommandError> = Effect.map(
  Effect.forEach(FILES, ([path, name, type]) =>
    Effect.tryPromise({
      try: async () => {
        const body = await readFile(new URL(`../../dist/ui/public/${name}`, import.meta.url))
        const contentType = `${type}; charset=utf-8`
        return HttpRouter.route("GET", path, HttpServerResponse.uint8Array(body, { contentType }))
      },
      catch: (cause) =>
        new CommandError({ message: `The page is not built: ${(cause as Error).message}. Run \`npm run build\`.` }),
    }),
  ),
  (routes) => HttpRouter.addAll(routes),
)

/** Server-sent events, so that the last one reaches the page although the process ends at once. */
export const liveRoute = (changes: Stream.Stream<Live>): Routes =>
  HttpRouter.add(
    "GET",
    "/api/live",
    HttpServerResponse.stream(Stream.encodeText(Stream.map(changes, (live) => `data: ${JSON.stringify(live)}\n\n`)), {
      contentType: "text/event-stream",
      headers: { connection: "close", "x-accel-buffering": "no" },
    }),
  )

/** A store may hold other pipelines' tables too, so only those that `ownTable` gives are read. */
export const rowsRoute = (
  currentStore: () => Store.Service | undefined,
  ownTable: (path: string) => Table | undefined,
): Routes => {
  // The run needs the store's connections more than the page does.
  const turns = Semaphore.makeUnsafe(1)
  return HttpRouter.add("GET", "/api/rows", (request: HttpServerRequest) => {
    const query = new URLSearchParams(/\?(.*)/s.exec(request.url)?.[1])
    const [store, path] = [currentStore(), query.get("table") ?? ""]
    if (store === undefined) return Effect.succeed(plainText(503, "The store is not open."))
    const table = ownTable(path)
    if (table === undefined)
      return Effect.succeed(plainText(404, `This pipeline has no table ${JSON.stringify(path)}.`))
    return (query.has("key") ? lookUp(table, query.getAll("key")) : readPage(table, query.get("after"))).pipe(
      Effect.provideService(Store.Store, store),
      turns.withPermit,
      Effect.match({
        onSuccess: (rows) => HttpServerResponse.jsonUnsafe(rows),
        onFailure: (error) => plainText(error instanceof CommandError ? 400 : 503, withoutOwnPasswords(error.message)),
      }),
      Effect.timeoutOrElse({
        duration: "15 seconds",
        orElse: () => Effect.succeed(plainText(503, "The store has not answered in 15 seconds.")),
      }),
    )
  })
}
