/** Reads rows from JSON Lines, CSV, TSV and YSON files, and resumes where the last commit left off. */
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import { InputError } from "./Errors.ts"
import { FilePartition } from "./internal/files/FilePartition.ts"
import type { ReaderOptions } from "./internal/files/FileReader.ts"
import { attempt, descriptors, failWith, Notes } from "./internal/files/io.ts"
import { type Plan, planPartitions } from "./internal/files/matching.ts"
import * as Source from "./Source.ts"

const makePartition = (plan: Plan, options: ReaderOptions): Source.Partition => {
  const partition = new FilePartition(plan, options)
  return {
    id: plan.id,
    name: plan.queue.at(-1)?.file.name ?? plan.files.at(-1)?.path ?? `partition ${plan.id}`,
    read: (limit) => attempt(InputError, options.notes, () => partition.read(limit)),
  }
}

/** Each file is a partition. Its format follows its extension: `.jsonl`, `.ndjson`, `.csv`, `.tsv` or `.yson`. */
export const make = (files: string | ReadonlyArray<string>): Source.Source => ({
  open: Effect.fnUntraced(function* ({ schema, positions, leaveOpen }: Source.OpenOptions) {
    const open = yield* descriptors
    const notes = new Notes()
    const names = typeof files === "string" ? [files] : files
    const plans = yield* Effect.tryPromise({
      try: (signal) => planPartitions(names, positions, { open, notes, signal }),
      catch: (error) => error,
    }).pipe(Effect.catch((error) => failWith(InputError, error)))
    return yield* notes.before(Effect.succeed(plans.map((plan) => makePartition(plan, { schema, leaveOpen, notes }))))
  }),
})

/** Reads `stream` from the files, in place of the source that the spec names. */
export const layer = (stream: string, files: string | ReadonlyArray<string>): Layer.Layer<never> =>
  Source.layer(stream, make(files))
