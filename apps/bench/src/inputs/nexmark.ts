import { pathToFileURL } from "node:url"
import { inRepository } from "../paths.ts"

type WriteEvents = (folder: string, options: { readonly count: number; readonly perSecond: number }) => unknown

/** Nexmark's default rate. */
const EVENTS_PER_SECOND = 10_000

// The examples' package does not publish its generator, so that is loaded by its path.
const { writeEvents }: { readonly writeEvents: WriteEvents } = await import(
  pathToFileURL(inRepository("apps/examples/dist/nexmark/events.js")).href
)

/** Writes `person.jsonl`, `auction.jsonl` and `bid.jsonl`. */
export const writeNexmark = (folder: string, count: number): void => {
  writeEvents(folder, { count, perSecond: EVENTS_PER_SECOND })
}
