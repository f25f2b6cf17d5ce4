import type { Key } from "@weir/core"
import { ByteString, Yson } from "@weir/yson"
import type { JobSpec } from "../JobSpec.ts"
import { refuse, rethrowAt } from "../refusal.ts"
import { decodeUntyped } from "../wire/RowLayout.ts"

/** The keys of one batch's inputs. A reply can name a key only through this, and so never a foreign one. */
export class BatchKeys {
  readonly #spec: JobSpec
  readonly #byBytes = new Map<string, Key.Key>()
  readonly #bytes = new Map<Key.Key, Buffer>()

  constructor(spec: JobSpec) {
    this.#spec = spec
  }

  add(bytes: Buffer): Key.Key {
    const text = bytes.toString("latin1")
    let key = this.#byBytes.get(text)
    if (key === undefined) {
      this.#byBytes.set(text, (key = this.#decode(bytes)))
      this.#bytes.set(key, bytes)
    }
    return key
  }

  /** For the key of a state's item, which commonly has the very bytes of an input's. */
  read(bytes: Buffer): Key.Key {
    return this.#byBytes.get(bytes.toString("latin1")) ?? this.#decode(bytes)
  }

  bytesOf(key: Key.Key): Buffer {
    return this.#bytes.get(key) ?? refuse("state was written for a key that no input of the batch has")
  }

  #decode(bytes: Buffer): Key.Key {
    const { keys, keyRows } = this.#spec
    if (keyRows === undefined) return keys.fromPlain([partitionName(bytes)])
    try {
      return keys.fromCells(keyRows.schema.columns.length === 0 ? [] : keyRows.decode(bytes))
    } catch (error) {
      return rethrowAt("its key", error)
    }
  }
}

/** Nothing describes a source's key, so one that is not a row serves as it is. */
const partitionName = (bytes: Buffer): string => {
  try {
    return Yson.toText(decodeUntyped(bytes))
  } catch {
    return ByteString.fromBytes(bytes)
  }
}
