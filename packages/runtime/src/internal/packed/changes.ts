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

const NO_ROW: Cell.Row = []

/** Packs changes one after the other. */
export class ChangePacker {
  length = 0
  #memory: Memory
  readonly #offsets: Uint32Array
  #end = 0

  /** Takes the most changes that it may get, and their size. For `addRows`, a guess will do. */
  constructor(changes: number, bytes: number) {
    this.#memory = new Memory(Math.max(0, Math.ceil(bytes)))
    this.#offsets = new Uint32Array(changes)
  }

  /** Copies a dirty entry of a cache, without unpacking it. */
  add(entry: Entry): void {
    const { segment, replacedAt } = entry
    const rowAt = skipRow(segment, replacedAt)
    const at = (this.#offsets[this.length++] = this.#end)
    this.#memory.bytes[at] =
      (cellCount(segment, replacedAt) > 0 ? HAS_BEFORE : 0) | (cellCount(segment, rowAt) > 0 ? HAS_VALUES : 0)
    this.#end = copyBytes(segment, entry.at + HEAD_BYTES, skipRow(segment, rowAt), this.#memory, at + FLAG_BYTES)
  }

  addRows(key: Cell.Row, before: Cell.Row | null, values: Cell.Row | null): void {
    const at = (this.#offsets[this.length++] = this.#end)
    const end = at + FLAG_BYTES + maxBytesOf(key) + maxBytesOf(before ?? NO_ROW) + maxBytesOf(values ?? NO_ROW)
    if (end > this.#memory.bytes.length) this.#memory = this.#memory.grown(at, end + (at >> 1))
    const memory = this.#memory
    memory.bytes[at] = (before === null ? 0 : HAS_BEFORE) | (values === null ? 0 : HAS_VALUES)
    const afterBefore = packRow(memory, packRow(memory, at + FLAG_BYTES, key), before ?? NO_ROW)
    this.#end = packRow(memory, afterBefore, values ?? NO_ROW)
  }

  finish(keySchema: Packed["keySchema"]): Packed {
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
  const packer = new ChangePacker(changes.length, 0)
  for (const { key, before, values } of changes) {
    for (const row of [key, before, values]) row?.forEach(checkCell)
    packer.addRows(key, before, values)
  }
  return packer.finish(undefined)
}
