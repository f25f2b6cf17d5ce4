import type { Position } from "./Position.ts"
import type { Dictionary, List } from "./Value.ts"

type Table = WeakMap<List | Dictionary, Map<string | number, Position>>

const record = (table: Table, container: List | Dictionary, key: string | number, position: Position): void => {
  const entries = table.get(container)
  if (entries === undefined) table.set(container, new Map([[key, position]]))
  else entries.set(key, position)
}

/** Where each key and value was written. Pass one to a parser, then ask with the very maps and arrays it returned. */
export class Positions {
  /** Where the document's first token is. */
  root: Position | undefined = undefined
  readonly #values: Table = new WeakMap()
  readonly #keys: Table = new WeakMap()

  /** Where an item begins, which is at its attributes when it has some. */
  ofValue(container: List | Dictionary, keyOrIndex: string | number): Position | undefined {
    return this.#values.get(container)?.get(keyOrIndex)
  }

  ofKey(map: Dictionary, key: string): Position | undefined {
    return this.#keys.get(map)?.get(key)
  }

  /** @internal */
  recordValue(container: List | Dictionary, keyOrIndex: string | number, position: Position): void {
    record(this.#values, container, keyOrIndex, position)
  }

  /** @internal */
  recordKey(map: Dictionary, key: string, position: Position): void {
    record(this.#keys, map, key, position)
  }
}
