import { Yson } from "@weir/yson"
import { Code, fail, quote } from "../errors.ts"
import { findColumn } from "../tables/rows.ts"
import type { Transaction } from "../Transactions.ts"
import { dictionary, integerOf } from "../values.ts"
import { type Call, type Commands, document, type Reply, WRITE_PARAMETERS, writing } from "./Command.ts"

const SEQUENCE_NUMBER = "$sequence_number"

interface Progress {
  readonly epoch: bigint
  readonly sequenceNumber: bigint
  readonly userMeta: Yson.Value
}

/** The producer's row for the call's session, as the transaction's snapshot has it. */
const sessionOf = (
  { cluster, parameters }: Call,
  transaction: Transaction,
): { stored: Progress | undefined; save: (progress: Progress) => void } => {
  const producer = cluster.sortedTable(parameters.value("producer_path"))
  producer.checkMounted()
  const key = {
    queue_cluster: cluster.settings.clusterName,
    queue_path: cluster.queue(parameters.value("queue_path")).path,
    session_id: parameters.string("session_id"),
  }
  const [row] = producer.lookup([dictionary(key)], transaction.start)
  const [epoch, sequenceNumber, userMeta] = ["epoch", "sequence_number", "user_meta"].map(
    (name) => row?.[findColumn(producer.columns, name)] ?? null,
  )
  return {
    stored: row ? { epoch: integerOf(epoch)!, sequenceNumber: integerOf(sequenceNumber)!, userMeta } : undefined,
    save: (next) => {
      const values = { ...key, epoch: next.epoch, sequence_number: next.sequenceNumber, user_meta: next.userMeta }
      const options = { update: true, aggregate: false, nullToEntity: false }
      cluster.transactions.add(transaction, producer.insert([dictionary(values)], options))
    },
  }
}

const createSession = (call: Call, transaction: Transaction): Reply => {
  const { stored, save } = sessionOf(call, transaction)
  const epoch = stored === undefined ? 0n : stored.epoch + 1n
  const sequenceNumber = stored?.sequenceNumber ?? -1n
  const userMeta = call.parameters.map.get("user_meta") ?? stored?.userMeta ?? null
  save({ epoch, sequenceNumber, userMeta })
  return document({ epoch, sequence_number: sequenceNumber, user_meta: userMeta })
}

const sequenceNumbers = ({ parameters, rows }: Call): Array<bigint> => {
  const first = parameters.has("sequence_number") ? parameters.integer("sequence_number") : undefined
  let previous: bigint | undefined
  return rows.map((row, index) => {
    const own = Yson.isMap(row) ? integerOf(row.get(SEQUENCE_NUMBER)) : undefined
    if ((own === undefined) === (first === undefined)) {
      fail(`Row ${index} needs one of ${SEQUENCE_NUMBER} and the parameter "sequence_number"`, Code.badSequenceNumbers)
    }
    const number = own ?? first! + BigInt(index)
    if (previous !== undefined && number <= previous) {
      fail(`Sequence numbers must rise, but row ${index} has ${number} after ${previous}`, Code.badSequenceNumbers)
    }
    return (previous = number)
  })
}

const push = (call: Call, transaction: Transaction): Reply => {
  const { cluster, parameters } = call
  const { stored, save } = sessionOf(call, transaction)
  const session = `Session ${quote(parameters.string("session_id"))}`
  if (stored === undefined) return fail(`${session} of the producer has not been created`)
  const epoch = parameters.integer("epoch")
  if (epoch !== stored.epoch) {
    fail(
      `${session} is in epoch ${stored.epoch}, not ${epoch}`,
      epoch < stored.epoch ? Code.zombieEpoch : Code.invalidEpoch,
    )
  }
  const numbers = sequenceNumbers(call)
  const skipped = numbers.filter((number) => number <= stored.sequenceNumber).length
  const fresh = call.rows
    .slice(skipped)
    .map((row) => (Yson.isMap(row) ? new Map([...row].filter(([name]) => name !== SEQUENCE_NUMBER)) : row))
  cluster.transactions.add(transaction, cluster.queue(parameters.value("queue_path")).append(fresh, call.nullToEntity))
  const sequenceNumber = fresh.length > 0 ? numbers.at(-1)! : stored.sequenceNumber
  save({ epoch, sequenceNumber, userMeta: parameters.map.get("user_meta") ?? stored.userMeta })
  return document({ last_sequence_number: sequenceNumber, skipped_row_count: BigInt(skipped) })
}

const SESSION = ["producer_path", "queue_path", "session_id", "user_meta"]

export const producerCommands: Commands = {
  create_queue_producer_session: {
    mutates: "other",
    parameters: SESSION,
    run: (call) => writing(call, (transaction) => createSession(call, transaction)),
  },
  push_queue_producer: {
    input: "tabular",
    mutates: "other",
    parameters: [...SESSION, "epoch", "sequence_number", ...WRITE_PARAMETERS],
    run: (call) => writing(call, (transaction) => push(call, transaction)),
  },
}
