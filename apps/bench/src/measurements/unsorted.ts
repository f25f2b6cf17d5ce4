// A file in random order and with no stated lateness, ten times as large as the heap, through a tumbling window.
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { seededRandom, writeLines } from "../inputs/lines.ts"
import type { Options } from "../options.ts"
import { inBench } from "../paths.ts"
import { run } from "../processes.ts"
import { type Figure, figuresOf } from "../results.ts"
import { weirCommand } from "../systems/weir.ts"

const HEAP_MEBIBYTES = 128
const LINE_BYTES = 500
const DEFAULT_ROWS = Math.ceil((10 * HEAP_MEBIBYTES * 2 ** 20) / LINE_BYTES)
const START = Date.parse("2024-05-01T00:00:00Z")
const [SENSORS, MINUTE, DAY] = [50, 60_000, 86_400_000]

type Totals = Map<string, { readonly count: number; readonly sum: number }>

/** Gives the exact answer. */
const writeReadings = (file: string, rows: number): Totals => {
  const random = seededRandom()
  const totals: Totals = new Map()
  writeLines(file, rows, () => {
    const [sensor, value, offset] = [SENSORS, 1000, DAY].map((limit) => Math.floor(random() * limit))
    const window = `${sensor} ${START + offset - (offset % MINUTE)}`
    const { count, sum } = totals.get(window) ?? { count: 0, sum: 0 }
    totals.set(window, { count: count + 1, sum: sum + value })
    const start = `{"sensor":${sensor},"value":${value},"at":${START + offset},"note":"`
    return `${start.padEnd(LINE_BYTES - 3, offset.toString(36))}"}`
  })
  return totals
}

const check = (file: string, totals: Totals): void => {
  for (const line of readFileSync(file, "utf8").split("\n").slice(0, -1)) {
    const { sensor, window_start, count, sum } = JSON.parse(line)
    const window = `${sensor} ${Date.parse(window_start)}`
    const expected = totals.get(window)
    if (expected?.count !== count || expected?.sum !== sum) throw new Error(`unsorted gave a wrong row: ${line}`)
    totals.delete(window)
  }
  if (totals.size > 0) throw new Error(`unsorted left out ${totals.size} windows`)
}

export const measureUnsorted = async (options: Options): Promise<Array<Figure>> => {
  if (options.runs === 0) return []
  const rows = options.events ?? DEFAULT_ROWS
  const folder = mkdtempSync(join(options.scratch, "unsorted-"))
  const [input, output, store] = ["reading.jsonl", "total.jsonl", "state.db"].map((name) => join(folder, name))
  const totals = writeReadings(input, rows)
  const { size } = statSync(input)
  const flags = [`--store=${store}`, "--create-tables", `--input=reading=${input}`, `--output=total=${output}`]
  const { seconds, peakMegabytes } = await run(weirCommand("run", inBench("src/pipelines/unsorted"), ...flags), {
    NODE_OPTIONS: `--max-old-space-size=${HEAP_MEBIBYTES}`,
  })
  check(output, totals)
  rmSync(folder, { recursive: true })
  return figuresOf("unsorted", [
    [`The file of ${rows.toLocaleString("en-US")} rows`, size / 1e6, "MB"],
    ["The file, against the heap limit", size / 2 ** 20 / HEAP_MEBIBYTES, "times"],
    ["Time to the exact answer", seconds * 1000, "ms"],
    ["Peak memory of the whole process", peakMegabytes, "MB"],
  ])
}
