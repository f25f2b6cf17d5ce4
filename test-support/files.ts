import { existsSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { onTestFinished } from "vitest"

export const repository = fileURLToPath(new URL("..", import.meta.url))

/** A file of the public test data, which is kept beside the repository. */
export const sharedData = (...parts: Array<string>): string => join(repository, "..", "shared", "data", ...parts)

/** For `describe.skipIf`. */
export const noSharedData = !existsSync(sharedData())

/** A new folder that is removed when the running test ends. */
export const scratchFolder = (): string => {
  const folder = mkdtempSync(join(tmpdir(), "weir-test-"))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}
