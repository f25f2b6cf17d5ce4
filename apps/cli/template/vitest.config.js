import { defineConfig } from "vitest/config"

// Vitest needs this function, which Node 20 lacks, to show a failure.
Map.groupBy ??= (items, keyOf) =>
  [...items].reduce((groups, item, index) => {
    const key = keyOf(item, index)
    return groups.set(key, [...(groups.get(key) ?? []), item])
  }, new Map())

export default defineConfig({ test: { include: ["**/*.test.ts"] } })
