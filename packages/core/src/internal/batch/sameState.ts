import * as Cell from "../../Cell.ts"
import type { Slot } from "./data.ts"

/** Whether two values of a slot are equal. `null` equals only `null`. */
export const isSameState = (left: Slot["row"], right: Slot["row"]): boolean =>
  left === right || (left !== null && right !== null && Cell.sameRows(left, right))
