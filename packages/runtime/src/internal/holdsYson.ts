import { LogicalType } from "@weir/core"

/** Whether the type's cells are YSON text. */
export const holdsYson = (type: LogicalType.LogicalType): boolean =>
  ["any", "composite"].includes(LogicalType.wireType(type))
