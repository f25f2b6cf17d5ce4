// A value holds at most 16 MiB, so a timer's payload is spread over several columns of its row.
import { StoreError } from "@weir/runtime"
import { Buffer } from "node:buffer"
import { optionalColumn } from "./optionalColumn.ts"

const MAX_VALUE_BYTES = 16 * 1024 ** 2

/** Together they stay under the 128 MiB of a row. */
export const PAYLOAD_COLUMNS = [1, 2, 3, 4, 5, 6, 7].map((part) => optionalColumn(`payload_${part}`, "string"))

const isInsideCharacter = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80

/** The cells of as many columns as the payload needs. */
export const splitPayload = (payload: string | undefined): Array<string> => {
  if (payload === undefined) return []
  if (3 * payload.length <= MAX_VALUE_BYTES) return [payload]
  const bytes = Buffer.from(payload)
  const parts: Array<string> = []
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    for (end = start + MAX_VALUE_BYTES; isInsideCharacter(bytes[end]);) end--
    parts.push(bytes.toString("utf8", start, end))
  }
  if (parts.length <= PAYLOAD_COLUMNS.length) return parts
  const message = `A timer's payload has ${bytes.length} bytes, and a dynamic table's row has room for ${PAYLOAD_COLUMNS.length * MAX_VALUE_BYTES}.`
  throw new StoreError({ reason: "Invalid", message })
}
