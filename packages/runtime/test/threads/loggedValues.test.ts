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
  ["a date", new Date(0)],
  ["a boxed string", new String("ab")],
  ["an array that hides itself", Object.assign([1], { toJSON: (_key) => "***" })],
  ["a field named toString", { toString: 1 }],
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

it("a value with cycles is text in JSON too", () => {
  const nodes = Array.from({ length: 5 }, () => [])
  for (const node of nodes) node.push(...nodes)
  expect(JSON.stringify(sent({ nodes }))).toBe(JSON.stringify(inspect({ nodes })))
})

it("a getter that throws does not fail the handler", () => {
  const value = Object.defineProperty({}, "broken", { enumerable: true, get: () => JSON.parse("") })
  expect(inspect(sent(value))).toBe(inspect(value))
})

it("a value whose JSON is nothing shows no field", () => {
  expect(JSON.stringify(sent({ password: "hidden", toJSON() {} }))).toBe("null")
})

it.each([
  ["shared parts", Array.from({ length: 40 }).reduce((inner) => [inner, inner], 1)],
  ["bytes", new Uint8Array(1_000_000)],
])("a huge value of %s keeps its short text, and has no JSON", (_, value) => {
  expect([inspect(sent(value)), JSON.stringify(sent(value))]).toEqual([inspect(value), '"[too large]"'])
})
