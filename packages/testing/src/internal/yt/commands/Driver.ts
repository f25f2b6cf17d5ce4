import type { Yson } from "@weir/yson"
import { fail, notModelled } from "../errors.ts"
import { dictionary } from "../values.ts"
import { type Call, type Command, NO_TRANSACTION, type Reply } from "./Command.ts"
import { cypressCommands } from "./cypress.ts"
import { producerCommands } from "./producers.ts"
import { queueCommands } from "./queues.ts"
import { rowCommands } from "./rows.ts"
import { tableCommands } from "./tables.ts"
import { transactionCommands } from "./transactions.ts"

export const commands: ReadonlyMap<string, Command> = new Map(
  [cypressCommands, tableCommands, transactionCommands, rowCommands, queueCommands, producerCommands].flatMap((group) =>
    Object.entries(group),
  ),
)

/** What `GET /api/v4` answers. */
export const listing: Yson.Value = [...commands].map(([name, command]) =>
  dictionary({
    name,
    input_type: command.input ?? "null",
    output_type: command.output ?? "structured",
    is_volatile: command.mutates !== undefined,
    is_heavy: command.heavy === true,
  }),
)

/** Every command takes these. Those after the first five change nothing on a cluster of one cell with no caches. */
const COMMON = [
  "input_format",
  "output_format",
  "transaction_id",
  "mutation_id",
  "retry",
  "timeout",
  "ping_ancestor_transactions",
  "suppress_transaction_coordinator_sync",
  "suppress_upstream_sync",
]

const KEPT_REPLIES = 10_000

/** Runs commands, and keeps the replies to the master's mutations. */
export class Driver {
  private readonly replies = new Map<string, Reply>()

  /** Checks the call, runs the first phase of a command that has two, and returns the remaining work. */
  begin(name: string, command: Command, call: Call): () => Reply {
    const { parameters } = call
    parameters.only([...command.parameters, ...COMMON], name)
    const inTransaction = parameters.string("transaction_id", NO_TRANSACTION) !== NO_TRANSACTION
    if (inTransaction && !command.parameters.includes("transaction_id")) notModelled(`${name} inside a transaction`)
    if (command.mutates === "master" && parameters.has("mutation_id")) return () => this.once(command, call)
    return command.begin?.(call) ?? (() => command.run(call))
  }

  private once(command: Command, call: Call): Reply {
    const id = call.parameters.guid("mutation_id")
    const kept = this.replies.get(id)
    if (kept !== undefined) {
      return call.parameters.flag("retry", false) ? kept : fail(`Mutation ${id} is a repeat, but "retry" is not set`)
    }
    const reply = command.run(call)
    this.replies.set(id, reply)
    if (this.replies.size > KEPT_REPLIES) this.replies.delete(this.replies.keys().next().value!)
    return reply
  }
}
