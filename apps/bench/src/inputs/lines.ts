import { appendFileSync, createReadStream, writeFileSync } from "node:fs"

const LINES_PER_WRITE = 10_000

export const writeLines = (file: string, count: number, lineAt: (index: number) => string): void => {
  writeFileSync(file, "")
  for (let first = 0; first < count; first += LINES_PER_WRITE) {
    let text = ""
    for (let index = first; index < Math.min(count, first + LINES_PER_WRITE); index++) text += `${lineAt(index)}\n`
    appendFileSync(file, text)
  }
}

/** Gives many lines at a time, each with its line break if it has one. */
export async function* readLines(file: string): AsyncGenerator<Array<string>> {
  let rest = ""
  for await (const text of createReadStream(file, { encoding: "utf8", highWaterMark: 1 << 20 })) {
    const lines = (rest + text).split("\n")
    rest = lines.pop()!
    yield lines.map((line) => `${line}\n`)
  }
  if (rest !== "") yield [rest]
}

/** Numbers between 0 and 1, the same in every run. */
export const seededRandom = (): (() => number) => {
  let state = 20_240_427
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647
}
