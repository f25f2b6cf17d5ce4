import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { withoutOwnPasswords } from "../src/passwords.ts"
import { storeLayer } from "../src/stores.ts"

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
])("the store %s is not taken for a SQLite file", async (store, start) => {
  const { message } = await Effect.runPromise(Effect.flip(Effect.scoped(Layer.build(storeLayer(store, false)))))
  expect(message).toContain(`Weir has no store for "${start}".`)
})
