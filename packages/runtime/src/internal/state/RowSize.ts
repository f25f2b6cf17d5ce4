import type { Cell } from "@weir/core"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { rowBytes } from "../commit/rowBytes.ts"
import { retrying } from "../commit/storeCalls.ts"

/** Roughly how much of one table a batch may load. */
const LOAD_BYTES = 16 * 1024 ** 2

const SAMPLE_ROWS = 4

/** The typical size of a table's rows, so that a batch of large ones loads fewer. It rises at once, and falls slowly. */
export class RowSize {
  #bytes = 0

  static sample(store: Store.Service, path: string): Effect.Effect<RowSize, StoreError> {
    return Effect.map(retrying(store.scan(path, { limit: SAMPLE_ROWS, inAnyOrder: true })), (rows) => {
      const size = new RowSize()
      size.note(rows)
      return size
    })
  }

  /** Whether it has seen any row. */
  get isKnown(): boolean {
    return this.#bytes > 0
  }

  get maxKeys(): number {
    return Math.ceil(LOAD_BYTES / this.#bytes)
  }

  note(rows: ReadonlyArray<Cell.Row | null>): void {
    let [count, bytes] = [0, 0]
    for (const row of rows) if (row !== null) [count, bytes] = [count + 1, bytes + rowBytes(row)]
    this.noteTotal(count, bytes)
  }

  noteTotal(rows: number, bytes: number): void {
    if (rows > 0) this.#bytes = Math.max(bytes / rows, this.#bytes / 2)
  }
}
