import type { Yson } from "@weir/yson"
import type { Cluster } from "../Cluster.ts"
import type { Parameters } from "../Parameters.ts"
import { LATEST } from "../tables/DynamicTable.ts"
import type { Transaction } from "../Transactions.ts"
import { dictionary, unsigned } from "../values.ts"

export interface Call {
  readonly cluster: Cluster
  readonly proxy: string
  readonly parameters: Parameters
  readonly rows: Yson.List
  /** Whether `#` in an `any` column is an entity rather than null, as the input format says. */
  readonly nullToEntity: boolean
}

export interface Reply {
  /** One document, or rows. Without either, the body is empty. */
  readonly value?: Yson.Value
  readonly rows?: Yson.List
  readonly parameters?: Yson.Dictionary
}

export interface Command {
  readonly input?: "structured" | "tabular"
  readonly output?: "tabular"
  /** Only the reply to a mutation of the master is kept for a repeat of its `mutation_id`. */
  readonly mutates?: "master" | "other"
  readonly heavy?: true
  /** The parameters that it accepts, besides those common to all commands. */
  readonly parameters: ReadonlyArray<string>
  readonly run: (call: Call) => Reply
  /** Set for a command with two phases: runs the first, and returns the second. */
  readonly begin?: (call: Call) => () => Reply
}

export type Commands = Readonly<Record<string, Command>>

export const document = (entries: Readonly<Record<string, Yson.Value>> = {}): Reply => ({ value: dictionary(entries) })

/** Clients send this id to mean no transaction. */
export const NO_TRANSACTION = "0-0-0-0"

export const transactionOf = ({ cluster, proxy, parameters }: Call): Transaction | undefined => {
  const id = parameters.has("transaction_id") ? parameters.guid("transaction_id") : NO_TRANSACTION
  return id === NO_TRANSACTION ? undefined : cluster.transactions.find(proxy, id)
}

export const READ_PARAMETERS = ["transaction_id", "timestamp"]

export const readTimestamp = (call: Call): bigint => {
  call.parameters.expect("timestamp", LATEST, unsigned(LATEST))
  return transactionOf(call)?.start ?? LATEST
}

export const WRITE_PARAMETERS = ["transaction_id", "atomicity", "durability", "require_sync_replica"]

/** Runs `body` in the call's transaction, or in one of its own. */
export const writing = <A>(call: Call, body: (transaction: Transaction) => A): A => {
  call.parameters.expect("atomicity", "full")
  call.parameters.expect("durability", "sync")
  const transaction = transactionOf(call)
  return transaction === undefined ? call.cluster.transactions.atomically(body) : body(transaction)
}
