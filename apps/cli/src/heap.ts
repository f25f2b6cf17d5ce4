import { availableParallelism } from "node:os"
import { constants, type NodeGCPerformanceDetail, PerformanceObserver } from "node:perf_hooks"
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8"

const SLACK_BYTES = 80 * 1024 ** 2

/** Of both halves of the young generation. Node 20 stops here, and Node 24 would go on to four times as much. */
const YOUNG_BYTES = 32 * 1024 ** 2

const isYoungChosen = /semi.space/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`)

const allowGrowth = (percent: number): void =>
  setFlagsFromString(`--heap-growing-percent=${Math.round(Math.min(300, Math.max(35, percent)))}`)

/**
 * On a machine with much memory, V8 lets the heap grow to four times what is live before it collects. This allows a
 * fixed amount instead: a small heap is still collected seldom, and a large one stays near its size.
 */
const limitSlack = (): void => {
  const old = getHeapSpaceStatistics().filter(({ space_name }) => !space_name.startsWith("new_"))
  allowGrowth((100 * SLACK_BYTES) / old.reduce((bytes, space) => bytes + space.space_used_size, 0))
}

/** V8 reads its limit only at the start, but the factor each time that it would grow. */
const limitYoung = (): void => {
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space")
  setFlagsFromString(`--semi-space-growth-factor=${(young?.space_size ?? 0) <= YOUNG_BYTES / 2 ? 2 : 1}`)
}

const limitHeap = (): void => {
  allowGrowth(100)
  if (!isYoungChosen) limitYoung()
  new PerformanceObserver((list) => {
    const kinds = list
      .getEntries()
      .map((entry) => (entry as unknown as { detail: NodeGCPerformanceDetail }).detail.kind)
    if (kinds.includes(constants.NODE_PERFORMANCE_GC_MAJOR)) limitSlack()
    if (!isYoungChosen) limitYoung()
  }).observe({ entryTypes: ["gc"] })
}

/** Until `tuneHeap`. Loading modules gives it no turn, and would grow the young generation past its limit. */
export const holdYoung = (): void => {
  if (!isYoungChosen && Number.parseInt(process.versions.node) >= 24) setFlagsFromString("--semi-space-growth-factor=1")
}

/** For a process that does nothing but handle batches. */
export const tuneHeap = (): void => {
  limitHeap()
  // V8 takes a batch's objects for long-lived, since they all live until its end, and would make them in the old space.
  setFlagsFromString("--no-allocation-site-pretenuring")
  // Helper threads would only wait for a core, and be waited for.
  if (availableParallelism() <= 2) setFlagsFromString("--no-parallel-scavenge")
}
