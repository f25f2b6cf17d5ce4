import type { Writer } from "./Writer.ts"

/** Knows for which leases no one else can have written a row, so that their commits need not compare. */
export class SoleWriters {
  readonly #writer: Writer
  /** By shard id. */
  readonly #leases = new Map<bigint, { readonly fence: number; readonly outsideWrites: number }>()

  constructor(writer: Writer) {
    this.#writer = writer
  }

  add(shardId: bigint, fence: number): void {
    this.#leases.set(shardId, { fence, outsideWrites: this.#writer.outsideWrites })
  }

  has(shardId: bigint, fence: number): boolean {
    const lease = this.#leases.get(shardId)
    return lease?.fence === fence && lease.outsideWrites === this.#writer.outsideWrites
  }

  /** Rows are being written through this store, which is an outside edit to every shard but the writer. */
  noteWrite(writer: bigint | undefined): void {
    for (const shardId of this.#leases.keys()) if (shardId !== writer) this.#leases.delete(shardId)
  }
}
