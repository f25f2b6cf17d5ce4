// The bytes of `RowChanges`. A change is one byte of flags, and then three rows: its key, `before` and `values`.
import type { Cell, TableSchema } from "@weir/core"
import { IllegalArgument } from "@weir/core/Errors"
import { type Entry, HEAD_BYTES } from "./Entry.ts"
import { cellCount, copyBytes, Memory, maxBytesOf, packRow, skipRow } from "./rows.ts"

/** A commit's changes to one table, as data that `postMessage` can carry. The layout of the bytes is private. */
export interface Packed {
  readonly bytes: Uint8Array
  /** Where each change starts in `bytes`. */
  readonly offsets: Uint32Array
  /** If set, the keys lack their computed cells, which this schema's expressions give. */
  readonly keySchema: TableSchema.TableSchema | undefined
}

export const HAS_BEFORE = 1
export const HAS_VALUES = 2
export const FLAG_BYTES = 1

/** Copies dirty entries of a cache, without unpacking them. */
export class ChangePacker {
  length = 0
  readonly #memory: Memory
  readonly #offsets: Uint32Array
  #end = 0

  /** Takes the most entries that it may get, and the sum of their sizes. */
  constructor(entries: number, bytes: number) {
    this.#memory = new Memory(bytes)
    this.#offsets = new Uint32Array(entries)
  }

  add(entry: Entry): void {
    const { segment, replacedAt } = entry
    const rowAt = skipRow(segment, replacedAt)
    const at = (this.#offsets[this.length++] = this.#end)
    this.#memory.bytes[at] =
      (cellCount(segment, replacedAt) > 0 ? HAS_BEFORE : 0) | (cellCount(segment, rowAt) > 0 ? HAS_VALUES : 0)
    this.#end = copyBytes(segment, entry.at + HEAD_BYTES, skipRow(segment, rowAt), this.#memory, at + FLAG_BYTES)
  }

  finish(keySchema: TableSchema.TableSchema): Packed {
    return {
      bytes: this.#memory.bytes.subarray(0, this.#end),
      offsets: this.#offsets.subarray(0, this.length),
      keySchema,
    }
  }
}

/** `packRow` trusts its cells, and would turn any other value into a wrong cell. */
const checkCell = (cell: unknown): void => {
  const fits =
    typeof cell === "bigint"
      ? cell >= -(2n ** 63n) && cell < 2n ** 64n
      : cell === null || typeof cell === "string" || typeof cell === "number" || typeof cell === "boolean"
  if (fits) return
  const found = typeof cell === "bigint" ? cell : `a value of type ${typeof cell}`
  throw new IllegalArgument({ message: `A cell is null, a boolean, a string or a number of 64 bits, not ${found}` })
}

type PlainChange = Readonly<{ key: Cell.Row; before: Cell.Row | null; values: Cell.Row | null }>

/** Packs changes whose keys have their computed cells. */
export const packPlain = (changes: ReadonlyArray<PlainChange>): Packed => {
  const rowsOf = ({ key, before, values }: PlainChange): Array<Cell.Row> => [key, before ?? [], values ?? []]
  let room = 0
  for (const change of changes) room += rowsOf(change).reduce((sum, row) => sum + maxBytesOf(row), FLAG_BYTES)
  const memory = new Memory(room)
  const offsets = new Uint32Array(changes.length)
  let at = 0
  changes.forEach((change, index) => {
    offsets[index] = at
    memory.bytes[at] = (change.before === null ? 0 : HAS_BEFORE) | (change.values === null ? 0 : HAS_VALUES)
    at += FLAG_BYTES
    for (const row of rowsOf(change)) {
      row.forEach(checkCell)
      at = packRow(memory, at, row)
    }
  })
  return { bytes: new Uint8Array(memory.bytes.subarray(0, at)), offsets, keySchema: undefined }
}
