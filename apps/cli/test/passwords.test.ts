import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { withoutOwnPasswords } from "../src/messages/passwords.ts"
import { storeLayer } from "../src/stores.ts"

const refusalOf = async (store) =>
  (await Effect.runPromise(Effect.flip(Effect.scoped(Layer.build(storeLayer(store, false)))))).message

it.each([
  ["kafka://me:hunter2@a/t", "kafka://me@a/t"],
  ['hit=kafka+ssl://me:hun"ter@2@a:1/t', "hit=kafka+ssl://me@a:1/t"],
  ["--output=out=postgres://me@corp:hunter2@a/db", "--output=out=postgres://me@corp@a/db"],
  ["pg://a/db?password=hunter2&user=me", "pg://a/db?password=***&user=me"],
  ["postgres://me@a:5432/db", "postgres://me@a:5432/db"],
])("the word %s is shown as %s, also when it is quoted", (word, shown) => {
  expect(withoutOwnPasswords(`${word} and ${JSON.stringify(word)}`, ["run", word])).toBe(`${shown} and "${shown}"`)
})

it.each([
  ["jdbc:postgresql://a/db?password=hunter2", "jdbc:postgresql://"],
  ["host=a password=hunter2", "host="],
  ["postgres:/me:hunter2@a/db", "postgres:/"],
  ["postgres//me:hunter2@a/db", "postgres//"],
  ["postgresql:me:hunter2@a/db", "postgresql:"],
  [" postgres://me:hunter2@a/db", " postgres://"],
])("the store %s is not taken for a SQLite file", async (store, start) => {
  const message = await refusalOf(store)
  expect(message).toContain(`Weir has no store for "${start}".`)
  expect(message).not.toContain("hunter2")
})

it("a login without a scheme is not taken for a SQLite file, unless it is written as a path", async () => {
  expect(await refusalOf("me:hunter2@a")).toMatch(/^Weir has no store for USER:PASSWORD@HOST without a scheme\. Give/)
  expect(await refusalOf("./at-12:30@home.db")).toMatch(/^SQLite store .* no such file/)
})
