// What the tests of the store share.
import { LogicalType, TableSchema } from "@weir/core"
import { RowChanges } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { expect } from "vitest"

export const column = (name, type) => ({ name, type: LogicalType.optional(LogicalType.simple(type)) })

export const PATH = "//public/counts"
export const SCHEMA = TableSchema.sorted([column("id", "string")], [column("count", "int64")])
export const SHARD = { pipeline: "p", shard: 0 }

export const commitOf = (id, changes = [], path = PATH) => ({
  id,
  tables: new Map([[path, RowChanges.from(changes)]]),
  timers: new Map(),
  logs: new Map(),
  marks: new Map(),
})

export const expectFailure = (effect, reason, message) =>
  Effect.map(Effect.flip(effect), (error) =>
    expect({ reason: error.reason, message: error.message }).toEqual({
      reason,
      message: expect.stringMatching(message),
    }),
  )
