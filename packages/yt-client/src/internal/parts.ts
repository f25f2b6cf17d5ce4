import * as Effect from "effect/Effect"
import type { YtError } from "../YtError.ts"
import { amend } from "./errors.ts"
import type { Part } from "./rowWriter.ts"
import type { Route } from "./transactions.ts"

/** One after another, so that a queue gets its rows in order and the last write of a key wins. */
export const writeParts = <A>(
  route: Route,
  parts: ReadonlyArray<Part>,
  write: (part: Part) => Effect.Effect<A, YtError>,
): Effect.Effect<Array<A>, YtError> =>
  Effect.forEach(parts, (part) =>
    part.start === 0 || route.transactionId !== undefined
      ? write(part)
      : Effect.mapError(write(part), (error) =>
          amend(error, {
            rowsWritten: part.start,
            message: `${error.message} (The first ${part.start} rows are written.)`,
          }),
        ),
  )
