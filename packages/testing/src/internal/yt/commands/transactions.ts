import { fail, notModelled } from "../errors.ts"
import type { Transaction } from "../Transactions.ts"
import { dictionary, unsigned } from "../values.ts"
import { type Call, type Commands, document, type Reply, transactionOf } from "./Command.ts"

const DEFAULT_LEASE_MILLIS = 30_000
const CELL_TAG = "1"

const named = (call: Call): Transaction => transactionOf(call) ?? fail('Missing required parameter "transaction_id"')

const beginCommit = (call: Call): (() => Reply) => {
  const decide = call.cluster.transactions.beginCommit(named(call))
  return () => {
    const timestamp = unsigned(decide())
    return document({ primary_commit_timestamp: timestamp, commit_timestamps: dictionary({ [CELL_TAG]: timestamp }) })
  }
}

// A tablet transaction is sticky whatever the client says.
const TRANSACTION_PARAMETERS = ["transaction_id", "sticky"]

export const transactionCommands: Commands = {
  start_transaction: {
    mutates: "other",
    parameters: ["type", "timeout", "atomicity", "durability", "attributes", "sticky"],
    run: ({ cluster, proxy, parameters }) => {
      if (parameters.string("type", "master") !== "tablet") notModelled('master transactions: pass type="tablet"')
      parameters.expect("atomicity", "full")
      parameters.expect("durability", "sync")
      const { id } = cluster.transactions.start(proxy, parameters.count("timeout", DEFAULT_LEASE_MILLIS))
      return document({ transaction_id: id })
    },
  },
  ping_transaction: {
    mutates: "other",
    parameters: TRANSACTION_PARAMETERS,
    run: (call) => {
      named(call)
      return document()
    },
  },
  commit_transaction: {
    mutates: "other",
    parameters: TRANSACTION_PARAMETERS,
    begin: beginCommit,
    run: (call) => beginCommit(call)(),
  },
  abort_transaction: {
    mutates: "other",
    parameters: TRANSACTION_PARAMETERS,
    run: (call) => {
      call.cluster.transactions.abort(named(call))
      return document()
    },
  },
}
