import { readdirSync, readFileSync } from "node:fs"

const SAMPLE_MILLISECONDS = 50
const SAMPLES_PER_SEARCH = 20

/** 0 for a process that has ended, and on a system without `/proc`. */
const statusOf = (pid: number, field: RegExp): number => {
  try {
    return Number(field.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0)
  } catch {
    return 0
  }
}

const treeOf = (root: number): Array<number> => {
  const pids = process.platform === "linux" ? readdirSync("/proc").map(Number).filter(Number.isInteger) : []
  const parents = pids.map((pid) => statusOf(pid, /^PPid:\s+(\d+)/m))
  const below = (parent: number): Array<number> => [
    parent,
    ...pids.filter((_, index) => parents[index] === parent).flatMap(below),
  ]
  return below(root)
}

/** Watches a process and its descendants. The result stops watching, and gives their peak resident megabytes. */
export const watchMemory = (root: number): (() => number) => {
  let tree = [root]
  let samples = 0
  let peakKibibytes = 0
  const sample = (): void => {
    if (++samples % SAMPLES_PER_SEARCH === 0) tree = treeOf(root)
    // The kernel's high-water mark keeps a peak that falls between two samples.
    const total = tree.reduce((sum, pid) => sum + statusOf(pid, /^Vm(?:HWM|RSS):\s+(\d+)/m), 0)
    peakKibibytes = Math.max(peakKibibytes, total)
  }
  const timer = setInterval(sample, SAMPLE_MILLISECONDS)
  return () => {
    sample()
    clearInterval(timer)
    return Math.round((peakKibibytes * 1024) / 1e6)
  }
}
