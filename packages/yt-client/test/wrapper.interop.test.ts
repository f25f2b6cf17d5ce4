import { expect, it } from "@effect/vitest"
import * as YtStandIn from "@weir/testing/YtStandIn"
import makeWrapper from "@ytsaurus/javascript-wrapper"
import { Effect } from "effect"
import { afterEach, beforeEach, vi } from "vitest"

// The wrapper's axios would send loopback requests to an HTTP proxy of the environment.
beforeEach(() => void vi.stubEnv("no_proxy", "*"))
afterEach(() => void vi.unstubAllEnvs())

it.live("the official JavaScript wrapper creates, mounts, writes and selects through the stand-in, in JSON", () =>
  Effect.gen(function* () {
    const standIn = yield* YtStandIn.make({ token: "a-token", mountDelay: 0 })
    const { v4 } = makeWrapper()
    const authentication = { type: "oauth", token: "a-token" }
    const setup = { proxy: standIn.address, secure: false, useHeavyProxy: false, authentication }
    const call = (method: string, parameters: object, data?: unknown) =>
      Effect.promise(() => v4[method]({ setup, parameters, data }))

    const path = "//home/t"
    const columns = [
      { name: "id", type: "string", sort_order: "ascending" },
      { name: "n", type: "int64" },
    ]
    const schema = { $attributes: { unique_keys: true }, $value: columns }
    yield* call("create", { type: "table", path, attributes: { dynamic: true, schema } })
    yield* call("mountTable", { path })
    expect(yield* call("get", { path: `${path}/@tablet_state` })).toEqual({ value: "mounted" })
    yield* call("insertRows", { path }, [
      { id: "a", n: 1 },
      { id: "b", n: 2 },
    ])
    const selected = yield* call("selectRows", { query: `* from [${path}] where n > 1`, output_format: "json" })
    expect(selected).toBe('{"id":"b","n":2}\n')
  }),
)
