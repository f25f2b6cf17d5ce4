// Writes are checked and packed into a script first, which either thread can then run.
import { Batches, valuesList } from "./batches.ts"
import type { Connection, Parameter } from "./Connection.ts"
import { Packer, ParameterList, type ParameterSink, Unpacker } from "./parameters.ts"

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
}

/** Cheap to send to a thread, however many rows it has. */
export interface Script {
  readonly steps: ReadonlyArray<Step>
  readonly memory: SharedArrayBuffer
}

export class ScriptBuilder {
  readonly #steps: Array<Step> = []
  readonly #packer: Packer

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

  /** Adds the steps of `later`, which is planned first, after those of `earlier`. */
  addSwapped<A>(later: () => A, earlier: (planned: A) => void): void {
    const place = this.#steps.length
    const planned = later()
    const steps = this.#steps.splice(place)
    earlier(planned)
    this.#steps.push(...steps)
  }

  build(): Script {
    return { steps: this.#steps, memory: this.#packer.memory }
  }

  /** Gives their position. */
  #addParameters(parameters: ReadonlyArray<Parameter>): number {
    const position = this.#packer.length
    for (const parameter of parameters) this.#packer.add(parameter)
    return position
  }
}

const rowPositions = (values: Unpacker, { position, parameterCount, rowCount }: Step, width: number): Uint32Array => {
  const positions = new Uint32Array(rowCount)
  positions[0] = values.skip(position, parameterCount)
  for (let row = 1; row < rowCount; row++) positions[row] = values.skip(positions[row - 1], width)
  return positions
}

/** Brings rows that share a page together, if they start with a number such as a hash. The sort is stable. */
const nearKeyOrder = (values: Unpacker, positions: Uint32Array): Uint32Array => {
  if (positions.length < 1024 || values.approximate(positions[0]) === undefined) return positions
  const ranks = new Float64Array(positions).map((position) => values.approximate(position) ?? 0)
  return positions
    .map((_, row) => row)
    .sort((left, right) => ranks[left] - ranks[right])
    .map((row) => positions[row])
}

/** Runs scripts inside the caller's transaction. */
export class ScriptRunner {
  readonly #connection: Connection
  readonly #batches = new Map<string, Batches<string>>()

  constructor(connection: Connection) {
    this.#connection = connection
  }

  run({ steps, memory }: Script): void {
    const values = new Unpacker(memory)
    for (const step of steps) {
      const { sql } = step
      const parameters = new ParameterList()
      values.read(step.position, step.parameterCount, parameters)
      if (typeof sql === "string") this.#connection.run(sql, parameters.values)
      else {
        this.#batchesOf(sql).forEach(
          nearKeyOrder(values, rowPositions(values, step, sql.width)),
          (position, into) => values.read(position, sql.width, into),
          (statement, rows) => this.#connection.run(statement, rows.concat(parameters.values)),
        )
      }
    }
  }

  #batchesOf({ head, width, tail }: BulkSql): Batches<string> {
    const id = `${head}\0${width}\0${tail}`
    const batches = this.#batches.get(id) ?? new Batches(width, (size) => `${head} ${valuesList(size, width)} ${tail}`)
    this.#batches.set(id, batches)
    return batches
  }
}
