import { Code, fail, quote, rethrowAt } from "./errors.ts"
import { newGuid } from "./ids.ts"
import type { Settings } from "./settings.ts"
import type { Write } from "./tables/DynamicTable.ts"
import { SortedTable } from "./tables/SortedTable.ts"

export interface Transaction {
  readonly id: string
  /** The one proxy that knows it. */
  readonly proxy: string
  readonly start: bigint
  readonly leaseMillis: number
  readonly endsAt: number
  expiresAt: number
  readonly writes: Array<Write>
  rowCount: number
}

const MAX_OPEN = 100_000

/** The tablet transactions of all proxies, and the cluster's clock. */
export class Transactions {
  private readonly settings: Settings
  private readonly open = new Map<string, Transaction>()
  /** Those whose commit has begun: no proxy knows them, but their conflicts are still to be found. */
  private readonly committing = new Set<Transaction>()
  private readonly uncollected = new Set<SortedTable>()
  private latest = 0n

  constructor(settings: Settings) {
    this.settings = settings
  }

  timestamp(): bigint {
    const now = BigInt(Math.floor(Date.now() / 1000)) << 30n
    return (this.latest = now > this.latest ? now : this.latest + 1n)
  }

  get openCount(): number {
    this.collect()
    return this.open.size
  }

  start(proxy: string, leaseMillis: number): Transaction {
    if (this.open.size >= MAX_OPEN && this.openCount >= MAX_OPEN) fail(`${MAX_OPEN} transactions are open already`)
    const transaction = this.make(proxy, leaseMillis)
    this.open.set(transaction.id, transaction)
    return transaction
  }

  /** Also renews its lease. */
  find(proxy: string, id: string): Transaction {
    const transaction = this.open.get(id)
    const now = performance.now()
    if (transaction === undefined || transaction.proxy !== proxy || now > transaction.expiresAt) {
      const causes = "it ended or expired, it began on another proxy, or this one restarted"
      return fail(`Sticky transaction ${id} is not found on ${proxy}: ${causes}`, Code.noSuchTransaction)
    }
    transaction.expiresAt = Math.min(now + transaction.leaseMillis, transaction.endsAt)
    return transaction
  }

  add(transaction: Transaction, write: Write): void {
    transaction.rowCount += write.rowCount
    // Past the limit the commit must fail, so the rows need not be kept.
    if (write.rowCount > 0 && transaction.rowCount <= this.settings.rowsPerTransaction) transaction.writes.push(write)
  }

  abort(transaction: Transaction): void {
    this.open.delete(transaction.id)
    this.collect()
  }

  /** Takes the transaction from its proxy, and gives the step that decides it and returns its timestamp. */
  beginCommit(transaction: Transaction): () => bigint {
    this.open.delete(transaction.id)
    this.committing.add(transaction)
    return () => {
      try {
        return this.apply(transaction)
      } finally {
        this.committing.delete(transaction)
        this.collect()
      }
    }
  }

  /** Runs `body` in a transaction of its own. */
  atomically<A>(body: (transaction: Transaction) => A): A {
    const transaction = this.make("", 0)
    const result = body(transaction)
    this.beginCommit(transaction)()
    return result
  }

  forget(proxy: string): void {
    for (const [id, transaction] of this.open) if (transaction.proxy === proxy) this.open.delete(id)
    this.collect()
  }

  private make(proxy: string, leaseMillis: number): Transaction {
    const now = performance.now()
    const endsAt = now + this.settings.lifetimeMillis
    const expiresAt = Math.min(now + leaseMillis, endsAt)
    return { id: newGuid(), proxy, start: this.timestamp(), leaseMillis, endsAt, expiresAt, writes: [], rowCount: 0 }
  }

  private apply({ writes, start, rowCount }: Transaction): bigint {
    const { rowsPerTransaction, valueBytes } = this.settings
    if (rowCount > rowsPerTransaction) {
      fail(`The transaction writes ${rowCount} rows; the limit is ${rowsPerTransaction}`, Code.tooManyRows)
    }
    const steps = writes.map(({ table, prepare }) => {
      table.checkMounted()
      try {
        return prepare(start, valueBytes)
      } catch (error) {
        return rethrowAt(`Table ${quote(table.path)}`, error)
      }
    })
    const timestamp = this.timestamp()
    for (const step of steps) step(timestamp)
    for (const { table } of writes) if (table instanceof SortedTable) this.uncollected.add(table)
    return timestamp
  }

  /** Drops expired transactions, then the row versions that no other can see. */
  private collect(): void {
    const now = performance.now()
    for (const [id, transaction] of this.open) if (now > transaction.expiresAt) this.open.delete(id)
    let horizon = this.latest
    for (const { start } of [...this.open.values(), ...this.committing]) if (start < horizon) horizon = start
    for (const table of this.uncollected) if (table.collect(horizon)) this.uncollected.delete(table)
  }
}
