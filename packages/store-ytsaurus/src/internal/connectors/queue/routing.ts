// Chooses the tablet for each row that a sink writes.
import { type Cell, IllegalArgument, Key, LogicalType, TableSchema } from "@weir/core"
import * as Result from "effect/Result"
import { refuse, type Settings } from "../Settings.ts"

export const ROUTING_PARAMETERS = [
  "tablet_index_expression",
  "tablet_index_routing_hash_expression",
  "tablet_index_routing_hash_policy",
  "tablet_count",
] as const

const [INDEX, HASH, POLICY, COUNT] = ROUTING_PARAMETERS

/** `tablets` is how many the queue has. Throws `IllegalArgument`. */
export type Router = (row: Cell.Row, tablets: number) => number

const LARGEST_HASH = 2n ** 64n - 1n

const POLICIES = new Map<string | undefined, (hash: bigint, count: bigint) => bigint>([
  ["modulo", (hash, count) => hash % count],
  ["range", (hash, count) => hash / (LARGEST_HASH / count + 1n)],
])

/** Gives nothing if the cluster is to choose. */
export const makeRouter = (settings: Settings, schema: TableSchema.TableSchema): Router | undefined => {
  const parameter = settings.has(INDEX) ? INDEX : HASH
  const expression = settings.text(parameter)
  if (expression === undefined) return undefined
  const reduce =
    parameter === INDEX
      ? (index: bigint) => index
      : (POLICIES.get(settings.text(POLICY)) ?? refuse(HASH, `"${HASH}" needs "${POLICY}": range or modulo.`))
  const fixedCount = settings.count(COUNT)
  const computed = { name: "$tablet_index", type: LogicalType.optional(LogicalType.simple("uint64")), expression }
  const layout = Result.getOrElse(Key.layout(TableSchema.make([computed, ...schema.columns])), ([problem]) =>
    refuse(parameter, problem.message),
  )
  return (row, tablets) => {
    const [value] = layout.fromPlain(row).cells
    const index = value === null ? null : reduce(BigInt(value), BigInt(fixedCount ?? tablets))
    if (index !== null && index < tablets) return Number(index)
    const message = `${JSON.stringify(expression)} chooses the tablet ${index}, and there are only 0 to ${tablets - 1}`
    throw new IllegalArgument({ message })
  }
}
