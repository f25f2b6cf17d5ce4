import { openSync, readSync, writeSync } from "node:fs"
import { join } from "node:path"

const [inputFolder, outputFolder] = process.argv.slice(2)
const output = openSync(join(outputFolder, "rows.jsonl"), "w")
const block = Buffer.alloc(64 * 1024)

/** Each call gives the next lines of the stream's file, or `undefined` at its end. */
export const readerOf = (stream: string): (() => Array<string> | undefined) => {
  const file = openSync(join(inputFolder, `${stream}.jsonl`), "r")
  let rest = ""
  return () => {
    const length = readSync(file, block)
    if (length === 0) return undefined
    const lines = (rest + block.toString("latin1", 0, length)).split("\n")
    rest = lines.pop()!
    return lines
  }
}

export const write = (lines: string): void => {
  if (lines !== "") writeSync(output, lines)
}

/** Writes what `handle` makes of each row: any number of lines. */
export const transform = <Row>(stream: string, handle: (row: Row) => string): void => {
  const read = readerOf(stream)
  for (let lines = read(); lines !== undefined; lines = read()) {
    let text = ""
    for (const line of lines) text += handle(JSON.parse(line) as Row)
    write(text)
  }
}
