import type { Cell } from "@weir/core"
import { Effect } from "effect"
import type { Sink, Source } from "../../src/index.ts"

/** A text goes by its first letter, so that "a" is in shard 0 and "b" in shard 1. A number goes by its remainder. */
export const shardOf = (cell: Cell.Cell, count: number): number =>
  (typeof cell === "string" ? cell.charCodeAt(0) - 97 : Number(cell)) % count

/** Partitioned rows, which any number of shards write exactly once. */
export class Topic {
  readonly partitions: Array<Array<Cell.Row>>
  /** Readers that have caught up wait, where they would otherwise end. */
  live = true
  keyColumn = 0
  readonly #name: string
  /** By the shard that wrote them. */
  readonly #written = new Map<number | undefined, Array<Cell.Row>>()

  constructor(name: string, count: number) {
    this.#name = name
    this.partitions = Array.from({ length: count }, () => [])
  }

  get rows(): Array<Cell.Row> {
    return this.partitions.flat()
  }

  produce(...rows: Array<Cell.Row>): void {
    for (const row of rows) this.partitions[shardOf(row[this.keyColumn], this.partitions.length)].push(row)
  }

  read(partition: number, first: number, most: number): Source.Chunk {
    const all = this.partitions[partition]
    const rows = all.slice(first, first + most)
    const next = first + rows.length
    const status = next < all.length ? "more" : this.live ? "waiting" : "end"
    const locate = (index: number): string => `${this.#name}, partition ${partition}, offset ${first + index}`
    return { rows, position: String(next), status, locate }
  }

  /** A row may come again under its number, but no other row may. */
  write(shard: number | undefined, { first, rows }: Sink.Batch): Effect.Effect<string> {
    return Effect.sync(() => {
      const written = this.#written.get(shard) ?? []
      this.#written.set(shard, written)
      rows.forEach((row, offset) => {
        const index = first - 1 + offset
        if (index === written.length) {
          written.push(row)
          this.produce(row)
        }
        if (String(written[index]) !== String(row)) throw new Error(`Shard ${shard} gives ${row} as row ${index + 1}`)
      })
      return String(first - 1 + rows.length)
    })
  }
}
