import { LogicalType, TableSchema } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import { quote } from "../wording.ts"

/** Why Flow cannot read an event time that Weir's engine can. The words go on from "Flow cannot". */
export const beyondFlow = (
  { path, format }: Plan.TimeField,
  outputs: ReadonlyArray<TableSchema.TableSchema>,
): string | undefined => {
  if (path.length > 1) return `take an event time from the nested field ${quote(path.join("."))}`
  if (format === "microseconds") return `read the event time ${quote(path[0])} in microseconds`
  const readable = format === "iso8601" ? ["string"] : ["int64", "uint64"]
  const other = outputs
    .flatMap((schema) => schema.columns[TableSchema.indexOf(schema, path[0])] ?? [])
    .map(({ type }) => LogicalType.base(type))
    .find((type) => type.kind === "decimal" || !readable.includes(LogicalType.wireType(type)))
  return other && `read the event time ${quote(path[0])} from a column of the type ${LogicalType.format(other)}`
}
