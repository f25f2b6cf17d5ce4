import { spawnSync } from "node:child_process"
import { createHash } from "node:crypto"
import { createReadStream } from "node:fs"
import { createInterface } from "node:readline"
import type { Usage } from "./reportMemory.ts"

export interface Measurement extends Usage {
  /** Of the whole process, start-up included. */
  readonly seconds: number
}

export const measureNode = (args: ReadonlyArray<string>): Measurement => {
  const started = performance.now()
  const { status, output } = spawnSync(
    process.execPath,
    ["--import", import.meta.resolve("./reportMemory.js"), ...args],
    {
      stdio: ["ignore", "ignore", "pipe", "pipe"],
    },
  )
  const seconds = (performance.now() - started) / 1000
  if (status !== 0) throw new Error(`node ${args.join(" ")} failed:\n${output[2]}`)
  return { seconds, ...(JSON.parse(String(output[3])) as Usage) }
}

/** The same for files with the same lines, in any order. */
export const digestOfLines = async (file: string): Promise<string> => {
  let lines = 0
  let sum = 0n
  for await (const line of createInterface({ input: createReadStream(file) })) {
    lines++
    sum += createHash("md5").update(line).digest().readBigUInt64LE()
  }
  return `${lines} lines, sum ${sum.toString(16)}`
}
