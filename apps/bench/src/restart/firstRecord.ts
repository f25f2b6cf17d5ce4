let isMarked = false

/** Leaves a mark that `reportMemory` passes on. The rest of a run includes its summary, which counts the timers. */
export const markFirstRecord = (): void => {
  if (!isMarked) performance.mark("first record")
  isMarked = true
}
