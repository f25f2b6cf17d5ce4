// Writes are checked and packed into a script first, which either thread can then run.
import { Batches, valuesList } from "./batches.ts"
import type { Connection, Parameter } from "./Connection.ts"
import { Packer, Unpacker } from "./packing.ts"
import { ParameterList, type ParameterSink } from "./parameters.ts"
import { RowOrder } from "./RowOrder.ts"
import { changeTimers, type PackedTimerChanges } from "./timers.ts"

/** A statement for many rows: `head`, a `valuesList` of rows of `width` parameters, and `tail`. */
export interface BulkSql {
  readonly head: string
  readonly width: number
  readonly tail: string
}

interface Step {
  readonly sql: string | BulkSql
  /** Where its values start: first the parameters, and then the rows. */
  readonly position: number
  readonly parameterCount: number
  readonly rowCount: number
  /** Whether its rows may be mingled with those of the next step. */
  readonly interleave?: boolean
}

/** Cheap to send to a thread, however many rows it has. */
export interface Script {
  readonly steps: ReadonlyArray<Step>
  readonly memory: SharedArrayBuffer
  readonly timers: ReadonlyArray<readonly [queue: ReadonlyArray<Parameter>, PackedTimerChanges]>
}

export class ScriptBuilder {
  readonly #steps: Array<Step> = []
  readonly #packer: Packer
  readonly #timers: Array<Script["timers"][number]> = []

  /** Writes over `memory`. */
  constructor(memory: SharedArrayBuffer) {
    this.#packer = new Packer(memory)
  }

  add(sql: string, parameters: ReadonlyArray<Parameter>): void {
    this.#steps.push({ sql, position: this.#addParameters(parameters), parameterCount: parameters.length, rowCount: 0 })
  }

  /** `parameters` are those of the tail. Rows may run in another order, unless their first values are equal. */
  addBulk<Row>(
    sql: BulkSql,
    rows: ReadonlyArray<Row>,
    /** Gives `false` for a row that it leaves out. */
    bind: (row: Row, into: ParameterSink) => false | void,
    parameters: ReadonlyArray<Parameter> = [],
  ): void {
    const position = this.#addParameters(parameters)
    let rowCount = 0
    for (const row of rows) if (bind(row, this.#packer) !== false) rowCount++
    if (rowCount > 0) this.#steps.push({ sql, position, parameterCount: parameters.length, rowCount })
  }

  /**
   * Adds two bulk steps on one table, whose keys all differ. That of `later` is planned first, and runs second, unless
   * the runner interleave them.
   */
  addPair<A>(later: () => A, earlier: (planned: A) => void): void {
    const steps = this.#steps
    const place = steps.length
    earlier(later())
    if (steps.length !== place + 2) return
    const [second, first] = steps.splice(place)
    steps.push({ ...first, interleave: true }, second)
  }

  addTimers(queue: ReadonlyArray<Parameter>, changes: PackedTimerChanges): void {
    this.#timers.push([queue, changes])
  }

  build(): Script {
    return { steps: this.#steps, memory: this.#packer.memory, timers: this.#timers }
  }

  /** Gives their position. */
  #addParameters(parameters: ReadonlyArray<Parameter>): number {
    const position = this.#packer.length
    for (const parameter of parameters) this.#packer.add(parameter)
    return position
  }
}

/** Few enough that their pages stay in SQLite's cache. */
const ROWS_IN_A_TURN = 2048

/** Runs scripts inside the caller's transaction. */
export class ScriptRunner {
  readonly #connection: Connection
  readonly #interleave: boolean
  readonly #orders = [new RowOrder(), new RowOrder()]
  readonly #batches = new Map<string, Batches<string>>()

  /**
   * One that `interleave` goes through a table once, for its deletes and its other writes in turns, and so reads and writes
   * each page once. A unique index of the user's may then refuse a script that is right.
   */
  constructor(connection: Connection, { interleave }: { readonly interleave: boolean }) {
    this.#connection = connection
    this.#interleave = interleave
  }

  run({ steps, memory, timers }: Script): void {
    for (const [queue, changes] of timers) {
      this.#connection.run(
        "INSERT OR IGNORE INTO weir_timer_queues (shard_id, name) VALUES (?, CAST(? AS TEXT))",
        queue,
      )
      const [[id]] = this.#connection.rows(
        "SELECT id FROM weir_timer_queues WHERE shard_id = ? AND name = CAST(? AS TEXT)",
        queue,
      )
      changeTimers(this.#connection, id as bigint, changes)
    }
    const values = new Unpacker(memory)
    for (let index = 0; index < steps.length;) {
      const group = steps.slice(index, index + (steps[index].interleave && this.#interleave ? 2 : 1))
      index += group.length
      const turns = group.length === 1 ? 1 : Math.ceil((group[0].rowCount + group[1].rowCount) / ROWS_IN_A_TURN)
      const runs = group.map((step, at) => this.#inTurns(step, values, turns, this.#orders[at]))
      for (let turn = 0; turn < turns; turn++) for (const run of runs) run(turn)
    }
  }

  #inTurns(step: Step, values: Unpacker, turns: number, order: RowOrder): (turn: number) => void {
    const { sql } = step
    const parameters = new ParameterList()
    values.read(step.position, step.parameterCount, parameters)
    if (typeof sql === "string") return () => this.#connection.run(sql, parameters.values)
    const batches = this.#batchesOf(sql)
    const positions = order.of(values, values.skip(step.position, step.parameterCount), step.rowCount, sql.width)
    const startOf = (turn: number): number => Math.ceil((positions.length * turn) / turns / 64) * 64
    return (turn) =>
      batches.forEach(
        positions.subarray(startOf(turn), startOf(turn + 1)),
        (position, into) => values.read(position, sql.width, into),
        (statement, rows) => this.#connection.run(statement, rows.concat(parameters.values)),
      )
  }

  #batchesOf({ head, width, tail }: BulkSql): Batches<string> {
    const id = `${head}\0${width}\0${tail}`
    const batches = this.#batches.get(id) ?? new Batches(width, (size) => `${head} ${valuesList(size, width)} ${tail}`)
    this.#batches.set(id, batches)
    return batches
  }
}
