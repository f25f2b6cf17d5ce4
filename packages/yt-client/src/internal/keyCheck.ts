// The cluster takes a key column that is left out as null, and so would silently read or write the wrong row.
import { TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import type * as Cypress from "../Cypress.ts"
import type { YtError } from "../YtError.ts"
import type { Label } from "./driver.ts"
import { amend, localError } from "./errors.ts"
import { isWritable } from "./rowWriter.ts"

/** `findProblem` gets the names of the key columns that a caller must give. */
export type KeyCheck = (
  label: Label & { readonly path: string },
  findProblem: (key: ReadonlyArray<string>) => string | undefined,
) => Effect.Effect<void, YtError>

const MAX_TABLES = 1000
const FRESH_MILLIS = 60_000

export const makeKeyCheck = (cypress: Cypress.Service): KeyCheck => {
  const known = new Map<string, { readonly key: ReadonlyArray<string>; readonly until: number }>()
  return Effect.fnUntraced(function* (label, findProblem) {
    const cached = known.get(label.path)
    // Fetch the schema again before refusing, since the table may have been recreated.
    if (cached !== undefined && performance.now() < cached.until && findProblem(cached.key) === undefined) return
    const schema = yield* cypress.schema(label.path).pipe(
      // A user who may write a table may lack the right to read its schema.
      Effect.catchIf(
        (error) => error.reason === "AccessDenied",
        () => Effect.succeed(TableSchema.make([])),
      ),
      Effect.mapError((error) => amend(error, { message: `${label.name} ${label.path}: ${error.message}` })),
    )
    const key = TableSchema.names(TableSchema.make(TableSchema.keyOf(schema).columns.filter(isWritable)))
    known.delete(label.path)
    known.set(label.path, { key, until: performance.now() + FRESH_MILLIS })
    if (known.size > MAX_TABLES) known.delete(known.keys().next().value!)
    const problem = findProblem(key)
    if (problem !== undefined)
      return yield* localError(label, "Invalid", `${problem}; the table's key is (${key.join(", ")})`)
  })
}
