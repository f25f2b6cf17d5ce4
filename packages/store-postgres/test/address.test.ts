import { inspect } from "node:util"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { PostgresStore } from "../src/index.ts"
import { parseAddress } from "../src/internal/Address.ts"
import { nameOf } from "../src/internal/names.ts"

describe("a connection URL", () => {
  it("gives its parts, and a name without the password", () => {
    const { name, config } = parseAddress("postgresql://a%40b:p%2F+:?#@[::1]:6543/my%20db?sslmode=disable", {})
    expect(name).toBe("postgres://a%40b@[::1]:6543/my%20db")
    expect(config).toMatchObject({ host: "::1", port: 6543, username: "a@b", database: "my db", ssl: false })
    expect(Redacted.value(config.password)).toBe("p/+:?#")
  })

  it("takes what it leaves out from the environment", () => {
    const environment = { PGHOST: "db", PGUSER: "ann", PGPASSWORD: "x", PGSSLMODE: "verify-full", PGPORT: "1" }
    const { name, config, tlsIsOptional } = parseAddress("postgres://?port=2", environment)
    expect([name, Redacted.value(config.password), tlsIsOptional]).toEqual(["postgres://ann@db:2/ann", "x", false])
    expect(config.ssl).toMatchObject({ rejectUnauthorized: true })
  })

  it.each([
    ["postgres://ann:12/s3cret@localhost/db", "%2F"],
    ["postgres://ann:s3@cret@localhost/db", "%40"],
    ["postgres://ann:s3cret/db", "expected postgres://"],
    ["postgres://ann:s3cret%@localhost/db", "%25"],
    ["postgres://ann:s3cret@localhost,localhost/db", "one host"],
    ["postgres://localhost/db?password=x&s3cret", "does not know"],
    ["postgres://localhost/db?sslmode=s3cret", "sslmode must be"],
    ["postgres://localhost/db?sslmode=verify-ca", "sslrootcert"],
    ["postgres://localhost/db?sslrootcert=s3cret", "cannot be read"],
    ["postgres://ann:s3cret@localhost:99999/db", "port"],
  ])("%s is refused without being repeated", async (url, advice) => {
    const error = await Effect.runPromise(Effect.flip(Effect.scoped(PostgresStore.make({ url }))))
    expect(error.message).toContain(advice)
    expect(inspect(error, { depth: 10 })).not.toContain("cret")
  })
})

describe("the table of a path", () => {
  it.each([
    ["//public/users", "public", "users"],
    ["//weir/examples/item-stats", "weir", "examples/item-stats"],
    ["//Users", "public", "Users"],
    ["users", "public", "users"],
    [`//a/${"x".repeat(63)}`, "a", "x".repeat(63)],
  ])("%s is in the schema %s", (path, schema, table) => expect(nameOf(path)).toEqual({ schema, table }))

  it("keeps long paths apart within 63 bytes", () => {
    const [first, second] = ["1", "2"].map((end) => nameOf(`//a/${"я".repeat(40)}${end}`).table)
    expect(first).toMatch(/^я{25}~[\da-f]{12}$/)
    expect(first).not.toBe(second)
  })

  it.each(["//weir_store/shards", "//pg_catalog/pg_class", "//a/", "//a/\0"])("%j is refused", (path) =>
    expect(() => nameOf(path)).toThrow(JSON.stringify(path)),
  )
})
