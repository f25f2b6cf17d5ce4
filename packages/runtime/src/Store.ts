/**
 * What the engine needs from a database, over encoded rows. Typing, caching and the logic of timers are written once,
 * above this interface. `@weir/testing` has the suite that every store must pass.
 */
import type { Cell, TableSchema } from "@weir/core"
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { StoreError } from "./Errors.ts"
import type { RowChange, RowChanges, RowWrite } from "./RowChanges.ts"

export type { RowChange, RowWrite }

/** The unit that one process owns: shard 0 on one machine, or one partition of a shared topic. */
export interface Shard {
  readonly pipeline: string
  readonly shard: number
}

/** The right to commit. Each `acquire` gives a higher `fence`, and voids every lease before it. */
export interface Lease extends Shard {
  readonly fence: number
}

/** A shard's last commit. Before the first, it has no id and no marks. */
export interface Checkpoint {
  /** The id of the last commit, which settles a commit whose outcome is unknown. */
  readonly commitId: Option.Option<string>
  /** Small named texts: source and sink positions, watermarks and counters. */
  readonly marks: ReadonlyMap<string, string>
}

/** Some neighbouring rows of a table. `lower` and `upper` go by key order, whichever way the range is read. */
export interface RowRange {
  /** The first key cells, computed ones included, that all rows of the range share. May hold nulls. */
  readonly prefix: Cell.Row
  /** Bounds on the key cells after the prefix. Each may be shorter than the rest of the key, and then compares with only that many cells. */
  readonly lower?: { readonly cells: Cell.Row; readonly inclusive: boolean } | undefined
  readonly upper?: { readonly cells: Cell.Row; readonly inclusive: boolean } | undefined
  readonly reverse?: boolean | undefined
  readonly limit: number
}

/** Something that was added to a table from outside, and that its schema does not show. */
export interface Addition {
  readonly kind: "column" | "constraint" | "index" | "trigger" | "view" | "policy" | "grant to" | "publication"
  readonly name: string
}

/** A timer is identified by its trigger and key. */
export interface Timer {
  readonly trigger: number
  /** Well-formed text without NUL, which means nothing to the store. */
  readonly key: string
  readonly eventTime: number
  /** Well-formed text without NUL, of up to tens of megabytes, which means nothing to the store. */
  readonly payload?: string | undefined
}

/** The first `limit` timers from the trigger `from` on. Of that trigger itself, only keys from `fromKey` on. */
export interface TimerRange {
  readonly from: number
  readonly fromKey?: string | undefined
  readonly limit: number
  /**
   * The read may stop after the timer with which the payloads pass this size. It still gives at least one timer, so
   * only an empty result then means the end of the queue.
   */
  readonly bytes?: number | undefined
}

/** A list of timers. An array will do. */
export interface Timers extends Iterable<Timer> {
  readonly length: number
  /** For Weir's own stores: the same timers as bytes, where the engine has them so. */
  readonly packed?: Uint8Array | undefined
}

/** What one commit does to one timer queue. */
export interface TimerChanges {
  /**
   * Timers that have fired or were cancelled. Only their triggers and keys count, and one that is not stored is ignored.
   * They are removed before `set` is applied, so a timer that is in both lists is replaced.
   */
  readonly fired: Timers
  /**
   * A hint: every stored timer with an earlier trigger is among `fired`, so a store may remove them as one range.
   */
  readonly firedBefore?: number | undefined
  /** Where the same timer is stored already, the smaller event time stays, with either payload. */
  readonly set: Timers
}

/** Messages that wait for a sink or for another computation. Each message has a number, and numbers only rise. */
export interface Page {
  /** The number of its last message, which identifies the page in its log. */
  readonly last: number
  /** Well-formed text without NUL, which means nothing to the store. */
  readonly messages: string
  /** The same text in UTF-8, where the engine has it so. A store that takes bytes saves the work of making the text. */
  readonly utf8?: Uint8Array | undefined
}

/** What one commit does to one log. */
export interface LogChanges {
  /** Pages whose `last` is at most this are removed, even if this commit appends them. */
  readonly trimThrough: number
  readonly append: ReadonlyArray<Page>
}

/** A connector's write, which the store runs inside the commit's transaction, and again for each attempt. */
export interface TransactionalWrite {
  /** How many rows it writes. */
  readonly rows: number
  readonly write: Effect.Effect<void, StoreError>
}

/** The rows of one send. */
export interface InboxEntry {
  readonly stream: string
  /** Well-formed text without NUL, as `rows` is. Neither means anything to the store. */
  readonly id?: string | undefined
  readonly rows: string
}

/** An entry that waits in an inbox. */
export interface SentEntry extends InboxEntry {
  /** Above that of every entry whose `append` had ended before this one's began, and never used again. */
  readonly number: number
  /** In Unix milliseconds. */
  readonly sentAt: number
}

/** Entries to delete. */
export interface TakenEntries {
  readonly pipeline: string
  readonly numbers: ReadonlyArray<number>
}

/** Where any process can leave rows for a pipeline, with no lease. */
export interface Inbox {
  /** Adds the entry durably, and gives its number. */
  readonly append: (pipeline: string, entry: InboxEntry) => Effect.Effect<number, StoreError>
  /** The first entries by number. It may stop after the one with which their rows pass `bytes`. */
  readonly read: (
    pipeline: string,
    limits: { readonly limit: number; readonly bytes: number },
  ) => Effect.Effect<ReadonlyArray<SentEntry>, StoreError>
  /** Calls `notify` when there may be new entries, until the scope closes. It may miss some: the engine also polls. */
  readonly watch: (pipeline: string, notify: () => void) => Effect.Effect<void, never, Scope.Scope>
}

/** Everything that some whole epochs changed. A key or a timer occurs at most once in each list. */
export interface Commit {
  readonly id: string
  /** By table path. */
  readonly tables: ReadonlyMap<string, RowChanges>
  /** By the name of the timer queue. */
  readonly timers: ReadonlyMap<string, TimerChanges>
  /** By the name of the log. */
  readonly logs: ReadonlyMap<string, LogChanges>
  /** Marks to set, or with `null` to remove. Others stay as they are. */
  readonly marks: ReadonlyMap<string, string | null>
  /** Only for a store that has an `inbox`. */
  readonly taken?: TakenEntries | undefined
  /** Only from connectors that were made for this store. They may run in any order, or at once. */
  readonly writes?: ReadonlyArray<TransactionalWrite> | undefined
}

/**
 * Calls may overlap: the engine goes on reading while a commit is on its way. Such a read may see some of that commit's
 * rows and not others.
 */
export interface Service {
  /** What messages call this store, such as its file. It never holds a secret. */
  readonly name: string
  /** For a store that is easily copied, as a file is: the same for all who open this one, and another for a copy. */
  readonly copyId?: string | undefined
  /** The most rows, timers and pages that one commit may change. The engine sizes its commits by it. */
  readonly maxRowsInCommit?: number | undefined
  /** Why the store could not keep a row or a timer with these plain key cells, if so. It is asked for each message. */
  readonly keyFault?: ((key: Cell.Row) => string | undefined) | undefined
  /** The path by which this store reads a table that a spec places on `cluster`. Unset if it knows no clusters. */
  readonly pathOn?: ((cluster: string, path: string) => Effect.Effect<string, StoreError>) | undefined

  /** Creates a sorted table, and gives `true`. If the path has a table already, changes nothing and gives `false`. */
  readonly createTable: (path: string, schema: TableSchema.TableSchema) => Effect.Effect<boolean, StoreError>
  /**
   * Appends those of the value columns that the table lacks, all or none. They must be nullable, and are null in its rows.
   * It also finishes what an interrupted call left, even when it is given no columns.
   */
  readonly addColumns: (
    path: string,
    columns: ReadonlyArray<TableSchema.ColumnSchema>,
  ) => Effect.Effect<void, StoreError>
  readonly tableSchema: (path: string) => Effect.Effect<Option.Option<TableSchema.TableSchema>, StoreError>
  /** The paths of all tables, sorted. */
  readonly listTables: Effect.Effect<ReadonlyArray<string>, StoreError>
  /** Deletes a table with its rows. If the path has none, it does nothing. */
  readonly dropTable: (path: string) => Effect.Effect<void, StoreError>
  /**
   * Gives a table another path, and fails with `Invalid` if that has one too. If `from` has none, it only finishes what
   * an interrupted call left.
   */
  readonly renameTable: (from: string, to: string) => Effect.Effect<void, StoreError>
  /** What a copy of the table would lack. Unset if the store cannot tell. */
  readonly additionsTo?: ((path: string) => Effect.Effect<ReadonlyArray<Addition>, StoreError>) | undefined

  /** For each key, in order, its value cells, or `null` if there is no row. Keys have their computed cells. */
  readonly lookup: (
    path: string,
    keys: ReadonlyArray<Cell.Row>,
  ) => Effect.Effect<ReadonlyArray<Cell.Row | null>, StoreError>
  /** For each range, in order, up to `limit` whole rows in key order (`Key.order`), or with `reverse` from the last one backwards. */
  readonly readRanges: (
    path: string,
    ranges: ReadonlyArray<RowRange>,
  ) => Effect.Effect<ReadonlyArray<ReadonlyArray<Cell.Row>>, StoreError>
  /** Up to `limit` whole rows in key order, starting after the key `after`. */
  readonly scan: (
    path: string,
    options: {
      readonly after?: Cell.Row | undefined
      readonly limit: number
      /** A hint, never given with `after`: any rows will do, so a store need not find the first ones. */
      readonly inAnyOrder?: boolean | undefined
    },
  ) => Effect.Effect<ReadonlyArray<Cell.Row>, StoreError>
  /** Counts a table's rows, and stops at `limit`, which may be `Infinity`. */
  readonly countRows: (path: string, limit: number) => Effect.Effect<number, StoreError>
  /** For a store that can have read-only tables: fails with `Invalid`, and says why, if this is one. */
  readonly checkWritable?: ((path: string) => Effect.Effect<void, StoreError>) | undefined
  /** Writes rows from outside any pipeline, in order, all or none. A running pipeline takes it for an outside edit. */
  readonly write: (path: string, rows: ReadonlyArray<RowWrite>) => Effect.Effect<void, StoreError>

  readonly inbox?: Inbox | undefined

  /** The names under which a lease has ever been taken, sorted. */
  readonly listPipelines: Effect.Effect<ReadonlyArray<string>, StoreError>
  /** Takes the lease at once, whoever holds it. After that, no commit under an earlier lease succeeds. */
  readonly acquire: (shard: Shard) => Effect.Effect<Lease, StoreError>
  /** For `weir status`: what holds up the commits that any process is making for the pipeline, if the store can tell. */
  readonly waits?:
    | ((pipeline: string) => Effect.Effect<Array<{ readonly cause: string; readonly startedAt: number }>, StoreError>)
    | undefined
  /**
   * Whether only this lease's commits have written rows since it was taken. Once `false`, it stays so. While it is `true`
   * the engine does not look up new keys of a table that was empty. Unset if the store cannot tell cheaply.
   */
  readonly isSoleWriter?: ((lease: Lease) => Effect.Effect<boolean, StoreError>) | undefined
  readonly readCheckpoint: (shard: Shard) => Effect.Effect<Checkpoint, StoreError>
  /** By trigger, and then by the bytes of the key. */
  readonly readTimers: (
    shard: Shard,
    queue: string,
    range: TimerRange,
  ) => Effect.Effect<ReadonlyArray<Timer>, StoreError>
  /** Counts a queue's timers, and stops at `limit`, which may be `Infinity`. */
  readonly countTimers: (shard: Shard, queue: string, limit: number) => Effect.Effect<number, StoreError>
  /** The first `limit` pages whose `last` is above `after`, in order. */
  readonly readLog: (
    shard: Shard,
    log: string,
    options: { readonly after: number; readonly limit: number },
  ) => Effect.Effect<ReadonlyArray<Page>, StoreError>

  /**
   * Applies all of the commit durably, or none of it. Fails with `Fenced` if the lease is void, and with `Conflict` if
   * an outside edit has left a row different from its `before`. A commit of another pipeline or shard is an outside
   * edit too. Rows that were read before `acquire` are not protected, but a write that expects no row always is.
   */
  readonly commit: (lease: Lease, commit: Commit) => Effect.Effect<void, StoreError>
}

/** The store of a run. Each backend has a layer for it, such as `MemoryStore.layer`. */
export class Store extends Context.Service<Store, Service>()("@weir/runtime/Store") {}
