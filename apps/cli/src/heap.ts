import { availableParallelism } from "node:os"
import { setFlagsFromString } from "node:v8"

/** For a process that does nothing but handle batches. */
export const tuneHeap = (): void => {
  // On a machine with much memory, V8 would let the heap grow to four times what is live before it collects.
  setFlagsFromString("--heap-growing-percent=70")
  // V8 doubles its young generation step by step, and the collections on the way take a tenth of a short run.
  setFlagsFromString("--semi-space-growth-factor=16")
  // V8 takes a batch's objects for long-lived, since they all live until its end, and would make them in the old space.
  setFlagsFromString("--no-allocation-site-pretenuring")
  // Helper threads would only wait for a core, and be waited for.
  if (availableParallelism() <= 2) setFlagsFromString("--no-parallel-scavenge")
}
