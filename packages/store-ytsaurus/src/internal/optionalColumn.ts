import { LogicalType, type TableSchema } from "@weir/core"

export const optionalColumn = (name: string, type: LogicalType.SimpleName): TableSchema.ColumnSchema => ({
  name,
  type: LogicalType.optional(LogicalType.simple(type)),
})
