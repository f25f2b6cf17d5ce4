// Preloaded into each measured process. It writes the peak resident memory, in kibibytes, to descriptor 3.
import { writeSync } from "node:fs"
import { isMainThread } from "node:worker_threads"

if (isMainThread) process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)))
