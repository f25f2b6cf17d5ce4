import { expect, it } from "@effect/vitest"
import { Effect, Redacted } from "effect"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { inspect } from "node:util"
import { scratchFolder } from "../../../test-support/files.ts"
import { Cypress, YtHttp } from "../src/index.ts"
import { connect, errorJson, mock, withEnvironment } from "./support.ts"

const authorizationWith = Effect.fnUntraced(function* (variables, options = {}) {
  const server = yield* mock((response) => response.end("{value=%true}"))
  yield* Cypress.Cypress.use((cypress) => cypress.exists("//tmp")).pipe(
    Effect.provide(YtHttp.layer(options)),
    withEnvironment({ YT_PROXY: server.address, ...variables }),
  )
  return server.requests[0].headers.authorization
})

it.live("takes the token from the option, then YT_TOKEN, then YT_TOKEN_PATH, then the home folder", () =>
  Effect.gen(function* () {
    const HOME = scratchFolder()
    expect(yield* authorizationWith({ HOME })).toBeUndefined()
    const YT_TOKEN_PATH = join(HOME, "other")
    mkdirSync(join(HOME, ".yt"))
    writeFileSync(join(HOME, ".yt", "token"), "from-home\n")
    writeFileSync(YT_TOKEN_PATH, " from-path\n")
    const all = { HOME, YT_TOKEN_PATH, YT_TOKEN: "from-variable" }
    expect(yield* authorizationWith({ HOME, YT_TOKEN: "" })).toBe("OAuth from-home")
    expect(yield* authorizationWith({ HOME, YT_TOKEN_PATH })).toBe("OAuth from-path")
    expect(yield* authorizationWith(all)).toBe("OAuth from-variable")
    expect(yield* authorizationWith(all, { token: Redacted.make("given") })).toBe("OAuth given")
    expect(yield* authorizationWith(all, { token: null })).toBeUndefined()
  }),
)

it.live.each([
  [{ proxy: undefined }, "set YT_PROXY"],
  [{ proxy: "ftp://127.0.0.1" }, 'the proxy "ftp://127.0.0.1" is not'],
  [{ proxy: "127.0.0.1/api" }, "is not host, host:port"],
  [{ proxy: "http://me:secret@127.0.0.1" }, 'the proxy "…@127.0.0.1"'],
  [{ token: Redacted.make("secret\nX-Other: 1") }, "is not one word"],
  [{ token: "secret" }, "Redacted.make"],
  [{ requestTimeout: "soon" }, '"requestTimeout" must be a duration'],
  [{ connectTimeout: Infinity }, '"connectTimeout" must be a duration'],
  [{ retry: { attempts: 0 } }, '"retry.attempts" must be a whole number from 1 up'],
  [{ split: { rows: 1.5 } }, '"split.rows"'],
])("refuses the options %o", ([options, message]) =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(connect("127.0.0.1", options))
    expect(error.reason).toBe("Invalid")
    expect(error.message).toContain(message)
    expect(error.message).not.toContain("secret")
  }),
)

it.live("names a token file that is missing", () =>
  Effect.gen(function* () {
    const YT_TOKEN_PATH = join(scratchFolder(), "absent")
    const error = yield* Effect.flip(authorizationWith({ YT_TOKEN_PATH }))
    expect(error.message).toContain(`the token file ${YT_TOKEN_PATH} cannot be read (ENOENT)`)
  }),
)

it.live("keeps the token out of the client and its errors, even when the server repeats it", () =>
  Effect.gen(function* () {
    const server = yield* mock((response, { headers }) =>
      response.writeHead(401).end(errorJson(111, `Bad header ${headers.authorization}`)),
    )
    const client = yield* connect(server.address, { token: Redacted.make("very-secret-token") })
    const error = yield* Effect.flip(client.cypress.exists("//tmp"))
    expect(error.message).toContain("Check the token from the `token` option")
    expect(inspect([client, error, { ...error }], { depth: null, showHidden: true })).not.toContain("very-secret")
  }),
)
