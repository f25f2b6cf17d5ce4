// A call into the driver costs as much as writing two rows, so a statement takes many rows at once, as a `VALUES` list.
import type { Parameter } from "./Connection.ts"

const MAX_PARAMETERS = 32_766
/** Few sizes, since each is a statement to prepare and keep. */
const BATCH_SIZES = [256, 64, 16, 4, 1]

/** A statement over a `VALUES` list, in as many sizes as it takes to cover any number of rows. */
export class Batches<Statement> {
  readonly #sizes: ReadonlyArray<number>
  readonly #make: (size: number) => Statement
  readonly #statements = new Map<number, Statement>()

  /** `width` is the number of parameters in a row. */
  constructor(width: number, make: (size: number) => Statement) {
    this.#sizes = BATCH_SIZES.filter((size) => size * width < MAX_PARAMETERS)
    this.#make = make
  }

  forEach<Item>(
    items: ArrayLike<Item>,
    bind: (item: Item, into: Array<Parameter>) => void,
    run: (statement: Statement, parameters: Array<Parameter>, start: number) => void,
  ): void {
    let start = 0
    for (const size of this.#sizes) {
      for (; items.length - start >= size; start += size) {
        const parameters: Array<Parameter> = []
        for (let index = start; index < start + size; index++) bind(items[index], parameters)
        const statement = this.#statements.get(size) ?? this.#make(size)
        this.#statements.set(size, statement)
        run(statement, parameters, start)
      }
    }
  }
}

/** `size` rows of `width` parameters, which SQL calls `column1` and so on. `numbered` adds the row's position. */
export const valuesList = (size: number, width: number, numbered = false): string => {
  const marks = Array.from({ length: width }, () => "?").join(",")
  const rows = Array.from({ length: size }, (_, row) => (numbered ? `(${marks},${row})` : `(${marks})`))
  return `(VALUES ${rows.join(",")})`
}
