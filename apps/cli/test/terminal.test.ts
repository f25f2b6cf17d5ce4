import { Effect } from "effect"
import { afterEach, expect, it, vi } from "vitest"
import { say, showStatus } from "../src/terminal.ts"

const HOSTILE = "a\u001b[2J\u009b\u202e\nb"

const shownOnTerminal = (effect) => {
  const stderr = { isTTY: true, columns: 80, write: vi.fn() }
  vi.spyOn(process, "stderr", "get").mockReturnValue(stderr as never)
  Effect.runSync(effect)
  return stderr.write.mock.lastCall![0]
}

afterEach(() => void vi.restoreAllMocks())

it("a message keeps its lines, but cannot steer the terminal or turn its text around", () => {
  expect(shownOnTerminal(say(HOSTILE))).toBe("a\\x1b[2J\\x9b\\u202e\nb\n")
})

it("the line of progress stays one line of text", () => {
  expect(shownOnTerminal(showStatus(HOSTILE))).toBe("\r\u001b[2Ka\\u001b[2J\\u009b\\u202e\\u000ab")
})
