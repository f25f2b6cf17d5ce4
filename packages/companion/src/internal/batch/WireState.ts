import { Cell, type Key, StateDescriptors, type TableSchema } from "@weir/core"
import { type Batch, KeyMap } from "@weir/core/unstable"
import { ByteString } from "@weir/yson"
import { refuse, rethrowAt } from "../refusal.ts"
import { briefKey } from "../shortened.ts"
import * as Wire from "../wire/messages.ts"
import type { RowLayout } from "../wire/RowLayout.ts"
import type { RowWriter } from "../wire/RowWriter.ts"
import { StateFormat } from "../wire/schema.ts"
import type { BatchKeys } from "./BatchKeys.ts"

interface Item {
  readonly key: Key.Key
  readonly value: Buffer
}

/** How a state's values travel: as rows of the schema in the request, or as bytes that only the code understands. */
export type Form = RowLayout | "internal" | "protobuf"

/** One state of one request. A value is decoded only if a handler asks for it. */
export class WireState implements Batch.LoadedState {
  readonly schema: TableSchema.TableSchema
  readonly #given: Wire.State
  readonly #form: Form
  readonly #items = KeyMap.make<Item>()

  constructor(given: Wire.State, form: Form, readKey: (bytes: Buffer) => Key.Key) {
    this.#given = given
    this.#form = form
    this.schema =
      form === "internal"
        ? StateDescriptors.internalSchema
        : form === "protobuf"
          ? StateDescriptors.protoSchema
          : form.schema
    for (const { key, reset, value } of given.items) {
      // Only a protobuf message can be there and have no bytes.
      if (!reset && (value.length > 0 || form === "protobuf"))
        this.#items.set({ key: readKey(key), value: Wire.asBuffer(value) })
    }
  }

  get(key: Key.Key): Cell.Row | null {
    const value = this.#items.get(key)?.value
    if (value === undefined) return null
    try {
      return typeof this.#form === "string" ? [ByteString.fromBytes(value)] : this.#form.decode(value)
    } catch (error) {
      return rethrowAt(`The worker's row of the state "${this.#given.name}" for the key ${briefKey(key)}`, error)
    }
  }

  reply(changes: ReadonlyArray<Batch.StateChange>, keys: BatchKeys, writer: RowWriter): Wire.ChangedState {
    const { name, messageType } = this.#given
    const items = changes.map(({ key, row }) => {
      const value = row === null || Cell.isAllNull(row) ? undefined : this.#encode(key, row, writer)
      return value === undefined
        ? { key: keys.bytesOf(key), reset: true }
        : { key: keys.bytesOf(key), reset: false, value }
    })
    if (this.#form !== "protobuf") return { name, items }
    return { name, items, format: StateFormat.protobuf, ...(messageType !== "" && { messageType }) }
  }

  #encode(key: Key.Key, row: Cell.Row, writer: RowWriter): Uint8Array | undefined {
    try {
      if (row.length !== this.schema.columns.length) refuse("the row has the wrong width")
      if (typeof this.#form !== "string") return this.#form.encode(writer, row, this.#items.get(key)?.value)
      return row[0] === "" && this.#form === "internal" ? undefined : ByteString.toBytes(row[0] as string)
    } catch (error) {
      return rethrowAt(`the state "${this.#given.name}", for the key ${briefKey(key)}`, error)
    }
  }
}
