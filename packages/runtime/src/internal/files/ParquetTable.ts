// Reads the columns of a Parquet file through hyparquet, a slice of one row group at a time.
import { compressors } from "hyparquet-compressors"
import {
  type AsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type RowGroup,
  type SchemaTree,
} from "hyparquet"
import { quote } from "../formats/columns.ts"
import { PARSERS, plainElement } from "../formats/parquetValues.ts"
import type { Input } from "./Input.ts"
import { failChanged } from "./InputFile.ts"
import { fail, FileProblem } from "./io.ts"

/** About how much memory the values of one slice take. */
const SLICE_BYTES = 32 * 1024 * 1024

/** About how much memory a decoded value takes beyond its bytes. */
const VALUE_BYTES = 32

/** The values of one column, from the file's row `start` on. Rows count from 0. */
interface Values {
  readonly start: number
  readonly values: ArrayLike<unknown>
}

/** Some rows of one row group. */
export interface Slice {
  /** The number of the row after the last. */
  readonly end: number
  readonly valuesAt: (row: number) => Array<unknown>
}

const bufferOf = (file: Input): AsyncBuffer => ({
  byteLength: file.size,
  slice: (start, end = file.size) => {
    if (start < 0 || end < start || end > file.size) throw new Error("its index points outside the file")
    const bytes = file.read(start, end - start)
    if (bytes.length < end - start) failChanged(file.name)
    const buffer = bytes.buffer as ArrayBuffer
    return buffer.byteLength === bytes.length ? buffer : buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.length)
  },
})

const orDamaged = <A>(place: string, reading: Promise<A>): Promise<A> =>
  reading.catch((error: Error) => {
    if (error instanceof FileProblem) throw error
    return fail(`${place} is damaged, or uses a part of Parquet that is not supported: ${error.message}`)
  })

const sliceRows = ({ columns, num_rows }: RowGroup, fields: ReadonlyArray<SchemaTree>): number => {
  let bytes = 1
  for (const { meta_data: chunk } of columns) {
    if (!fields.some(({ element }) => element.name === chunk?.path_in_schema[0])) continue
    bytes += Number(chunk!.total_uncompressed_size) + VALUE_BYTES * Number(chunk!.num_values)
  }
  return Math.ceil((Number(num_rows) * SLICE_BYTES) / bytes)
}

export class ParquetTable {
  readonly schema: SchemaTree
  private readonly file: Input
  private readonly metadata: FileMetaData

  private constructor(file: Input, metadata: FileMetaData) {
    this.file = file
    this.schema = parquetSchema(metadata)
    this.metadata = { ...metadata, schema: metadata.schema.map(plainElement) }
  }

  static open(file: Input): Promise<ParquetTable> {
    const reading = parquetMetadataAsync(bufferOf(file), { geoparquet: false })
    return orDamaged(
      file.name,
      reading.then((metadata) => new ParquetTable(file, metadata)),
    )
  }

  /** The values of `fields` from the row `from` on. Earlier row groups are not read. */
  async *slices(fields: ReadonlyArray<SchemaTree>, from: number): AsyncGenerator<Slice, void> {
    let groupEnd = 0
    for (const group of this.metadata.row_groups) {
      const groupStart = groupEnd
      groupEnd += Number(group.num_rows)
      const length = sliceRows(group, fields)
      // hyparquet decodes a nested column from the start of its row group whichever rows are asked for, so it is read once.
      const nested = new Map<SchemaTree, Values>()
      for (let start = Math.max(from, groupStart); start < groupEnd; start += length) {
        const end = Math.min(start + length, groupEnd)
        const columns: Array<Values> = []
        for (const field of fields) {
          const isNested = field.children.length > 0
          const column =
            nested.get(field) ?? (await this.read(field, group, groupStart, [start, isNested ? groupEnd : end]))
          if (isNested) nested.set(field, column)
          columns.push(column)
        }
        yield { end, valuesAt: (row) => columns.map((column) => column.values[row - column.start]) }
      }
    }
  }

  private async read(
    field: SchemaTree,
    group: RowGroup,
    groupStart: number,
    [start, end]: [number, number],
  ): Promise<Values> {
    const column = field.element.name
    const metadata = { ...this.metadata, row_groups: [group], num_rows: group.num_rows }
    const options = {
      file: bufferOf(this.file),
      metadata,
      columns: [column],
      compressors,
      parsers: PARSERS,
      utf8: false,
    }
    const reading = parquetScan(options).then(async (scan) => {
      const values = await scan.readColumn({ column, rowStart: start - groupStart, rowEnd: end - groupStart })
      if (values.length !== end - start) throw new Error(`it has ${values.length} values for those rows`)
      return { start, values }
    })
    return orDamaged(`${this.file.name}, rows ${start + 1} to ${end}: column ${quote(column)}`, reading)
  }
}
