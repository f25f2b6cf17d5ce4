/** Writes rows to a JSON Lines, CSV, TSV or YSON file, each exactly once, whenever the process is killed. */
import { resolve } from "node:path"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { OutputError } from "./Errors.ts"
import { attempt, descriptors, failWith, LogBuffer } from "./internal/files/io.ts"
import { decodeWritten, encodeWritten } from "./internal/files/positions.ts"
import { recover } from "./internal/files/recovery.ts"
import { jsonLines } from "./internal/formats/jsonLines.ts"
import * as Sink from "./Sink.ts"

/** The format follows the file's extension: `.jsonl`, `.ndjson`, `.csv`, `.tsv` or `.yson`. */
export const make = (file: string): Sink.Sink => ({
  target: resolve(file),
  open: Effect.fnUntraced(function* ({ schema, position, pending }: Sink.OpenOptions) {
    const open = yield* descriptors
    const logs = new LogBuffer()
    const output = yield* attempt(OutputError, logs, () => {
      const written = Option.isSome(position) ? decodeWritten(position.value) : undefined
      return recover(file, { schema, written, pending: pending.rows, open, logs })
    })
    // The file must stay open until a write that has begun is done.
    const append = (pieces: ReadonlyArray<Uint8Array>): Effect.Effect<string, OutputError> =>
      Effect.tryPromise({ try: () => output.append(pieces), catch: (error) => error }).pipe(
        Effect.matchEffect({
          onSuccess: () => Effect.succeed(encodeWritten(output.written)),
          onFailure: (error) => failWith(OutputError, error),
        }),
        Effect.uninterruptible,
      )
    const writer: Sink.Writer = {
      publish: ({ rows }) => Effect.suspend(() => append([output.encode(rows)])),
      asBytes: {
        encode: (rows) => output.encode(rows),
        fromJsonLines: output.format === jsonLines ? (lines) => lines : undefined,
        publish: append,
      },
    }
    return { writer, position: encodeWritten(output.written) }
  }),
})

/**
 * Writes `stream` to a file, each row exactly once. It replaces any sinks that a config names.
 *
 * @example
 * FileSink.layer("alert", "alerts.jsonl")
 */
export const layer = (stream: string, file: string): Layer.Layer<never> => Sink.layer(stream, make(file))
