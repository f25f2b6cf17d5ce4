import { inspect } from "node:util"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { PostgresStore } from "../src/index.ts"
import { parseAddress } from "../src/internal/Address.ts"
import { nameOf } from "../src/internal/names.ts"

describe("a connection URL", () => {
  it("gives its parts, and a name without the password", () => {
    const { name, config, ...address } = parseAddress(
      "postgresql://a%40b:p%2F+:?#@[::1]:6543/my%20db?sslmode=disable",
      {},
    )
    expect(name).toBe("postgres://a%40b@[::1]:6543/my%20db")
    expect(address).toMatchObject({ host: "::1", port: 6543, tls: undefined })
    expect(config).toMatchObject({ username: "a@b", database: "my db" })
    expect(Redacted.value(config.password)).toBe("p/+:?#")
  })

  it("takes what it leaves out from the environment", () => {
    const environment = { PGHOST: "db", PGUSER: "ann", PGPASSWORD: "x", PGSSLMODE: "verify-full", PGPORT: "1" }
    const { name, config, tls, tlsIsOptional } = parseAddress("postgres://?port=2", environment)
    expect([name, Redacted.value(config.password), tlsIsOptional]).toEqual(["postgres://ann@db:2/ann", "x", false])
    expect(tls).toMatchObject({ rejectUnauthorized: true })
  })

  it.each([
    ["postgres://ann@/a%40b?host=/run/pg&password=1+2#3", "postgres://ann@%2Frun%2Fpg:5432/a%40b", "1+2#3"],
    ["postgres://ann:x y@:6543", "postgres://ann@localhost:6543/ann", "x y"],
    ["postgres://ann:x@%2Frun%2Fpg/db", "postgres://ann@%2Frun%2Fpg:5432/db", "x"],
    ["postgres://ann:x@db/db?sslmode=require&channel_binding=require", "postgres://ann@db:5432/db", "x"],
    [
      "postgres://ann:x@db/db?ssl=true&keepalives=1&gssencmode=disable&pgbouncer=true",
      "postgres://ann@db:5432/db",
      "x",
    ],
  ])("%s is read as libpq reads it", (url, name, password) => {
    const address = parseAddress(url, {})
    expect([address.name, Redacted.value(address.password)]).toEqual([name, password])
  })

  it("heeds each variable that asks for security, or refuses it", () => {
    const under = (environment) => parseAddress("postgres://localhost/db", environment)
    expect(under({ PGCHANNELBINDING: "require" }).channelBinding).toBe("require")
    expect(under({ PGREQUIRESSL: "1" }).tlsIsOptional).toBe(false)
    expect(under({ PGSSLMINPROTOCOLVERSION: "TLSv1.3" }).tls.minVersion).toBe("TLSv1.3")
    expect(under({ PGREQUIREAUTH: "!password,!md5" }).authMethods).not.toContain("md5")
    for (const variable of ["PGGSSENCMODE", "PGSSLCERTMODE", "PGSSLCRLDIR", "PGREQUIREPEER", "PGSERVICE"]) {
      expect(() => under({ [variable]: "require" })).toThrow(variable)
    }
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
