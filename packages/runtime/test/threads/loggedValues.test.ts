import { inspect } from "node:util"
import { DateTime, Option, Redacted } from "effect"
import { expect, it } from "vitest"
import { packLogged, unpackLogged } from "../../src/internal/threads/loggedValues.ts"

const sent = (value) => unpackLogged(structuredClone(packLogged(value)))

class Credentials {
  password = "hidden"
  toJSON = () => "***";
  [inspect.custom] = () => "Credentials(***)"
}

it.each([
  ["text", "a"],
  ["a zoned time", DateTime.makeZonedUnsafe(0, { timeZone: "Europe/Paris" })],
  ["nested values", { list: [new URL("http://example.test/"), Option.some(1)], bytes: Buffer.from("a"), call() {} }],
  ["secrets", { redacted: Redacted.make("hidden"), credentials: new Credentials() }],
])("%s prints the same in another thread", (_, value) => {
  expect(inspect(sent(value))).toBe(inspect(value))
  expect(JSON.stringify(sent(value))).toBe(JSON.stringify(value))
})

it("an error shows its fields, but not the hidden ones", () => {
  const error = Object.defineProperty(Object.assign(new Error("no"), { code: "E42" }), "token", { value: "hidden" })
  for (const text of [inspect(sent({ error })), JSON.stringify(sent({ error }))]) {
    expect(text).toContain("E42")
    expect(text).not.toContain("hidden")
  }
})

it("an object that is reached many times is copied once", () => {
  const nodes = Array.from({ length: 100 }, () => [])
  for (const node of nodes) node.push(...nodes)
  const copy = sent({ nodes })
  expect(copy.nodes[1][2]).toBe(copy.nodes[2])
})

it("a getter that throws does not fail the handler", () => {
  const value = Object.defineProperty({}, "broken", { enumerable: true, get: () => JSON.parse("") })
  expect([inspect(sent(value)), JSON.stringify(sent(value))]).toEqual([inspect(value), '"[unprintable]"'])
})
