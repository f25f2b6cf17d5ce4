// Turns records into rows.
import { Cell, IllegalArgument, type TableSchema } from "@weir/core"
import { RowFormat } from "@weir/runtime"
import { ByteString } from "@weir/yson"
import { refuse } from "../client/Fault.ts"
import type { Format } from "../format.ts"
import type { Records } from "./batches.ts"

/** One result for each record from `start` to before `end`. A tombstone that is no row gives `undefined`. */
export type Decoder = (
  records: Records,
  start: number,
  end: number,
  partition: number,
) => ReadonlyArray<Cell.Row | IllegalArgument | undefined>

const textAt = ({ bytes }: Records, bounds: ReadonlyArray<number>, index: number): string | null =>
  bounds[2 * index] < 0 ? null : ByteString.fromBytes(bytes.subarray(bounds[2 * index], bounds[2 * index + 1]))

/** The columns of Flow's own source. */
export const RAW_COLUMNS = new Map<string, (records: Records, index: number, partition: number) => unknown>([
  ["data", (records, index) => textAt(records, records.values, index)],
  ["key", (records, index) => textAt(records, records.keys, index)],
  ["unparsed", () => null],
  ["partition", (_records, _index, partition) => partition],
  ["offset", ({ offsets }, index) => offsets[index]],
  ["sub_offset", () => 0],
  ["timestamp", ({ millis }, index) => Math.floor(millis[index] / 1000)],
])

const rawDecoder = ({ columns }: TableSchema.TableSchema): Decoder => {
  const known = [...RAW_COLUMNS.keys()].join(", ")
  const getters = columns.map(
    ({ name }) => RAW_COLUMNS.get(name) ?? refuse(`The raw format has no column "${name}", only ${known}.`),
  )
  const checks = columns.map(({ type }) => Cell.fromValue(type))
  const decodeOne = (records: Records, index: number, partition: number): Cell.Row | IllegalArgument => {
    const row: Array<Cell.Cell> = []
    try {
      for (const get of getters) row.push(checks[row.length](get(records, index, partition)))
      return row
    } catch (error) {
      if (!(error instanceof IllegalArgument)) throw error
      return new IllegalArgument({ message: `column "${columns[row.length].name}": ${error.message}` })
    }
  }
  return (records, start, end, partition) =>
    Array.from({ length: end - start }, (_, index) => decodeOne(records, start + index, partition))
}

/** Throws a `Fault`. */
export const makeDecoder = (format: Format, schema: TableSchema.TableSchema): Decoder => {
  if (format === "raw") return rawDecoder(schema)
  const read = RowFormat.fromSlices(format, schema)
  return ({ bytes, values }, start, end) => {
    const bounds = values.slice(2 * start, 2 * end)
    if (!bounds.includes(-1)) return read(bytes, bounds)
    const rows = read(
      bytes,
      bounds.filter((bound) => bound >= 0),
    ).values()
    return Array.from({ length: end - start }, (_, index) => (bounds[2 * index] < 0 ? undefined : rows.next().value))
  }
}
