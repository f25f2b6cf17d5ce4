// Preloaded into each measured process. As it exits, it writes what it has used to descriptor 3, as JSON.
import { existsSync, readFileSync, writeSync } from "node:fs"
import { isMainThread } from "node:worker_threads"

export interface Usage {
  readonly peakMegabytes: number
  /** From any file, its own code included. Only Linux tells. */
  readonly readMegabytes: number | undefined
  /** From the start of the process, if its handler has left that mark. */
  readonly firstRecordSeconds: number | undefined
}

const COUNTERS = "/proc/self/io"

const usage = (): Usage => {
  const read = existsSync(COUNTERS) ? /^rchar: (\d+)/.exec(readFileSync(COUNTERS, "utf8")) : null
  const mark = performance.getEntriesByName("first record").at(0)
  return {
    peakMegabytes: (process.resourceUsage().maxRSS * 1024) / 1e6,
    readMegabytes: read === null ? undefined : Number(read[1]) / 1e6,
    firstRecordSeconds: mark && mark.startTime / 1000,
  }
}

if (isMainThread) process.on("exit", () => writeSync(3, JSON.stringify(usage())))
