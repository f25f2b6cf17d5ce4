import { defineConfig } from "vitest/config"
import "../../test-support/node20.ts"

export default defineConfig({
  test: { root: import.meta.dirname, testTimeout: 600_000, hookTimeout: 600_000, reporters: ["verbose"] },
})
