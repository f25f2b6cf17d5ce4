/** Reads a list fragment (`{a=1};{a=2};`) of any length, in bounded memory and linear time, however it is cut. */
import * as Stream from "effect/Stream"
import { type Item, RowReader } from "./internal/RowReader.ts"
import type { Value } from "./internal/Value.ts"
import { YsonError } from "./YsonError.ts"

export type { Item } from "./internal/RowReader.ts"

/** The limits apply to each item, and not to the whole input. */
export interface Options {
  /** A longer item is an error. The default is 64 MiB. */
  readonly maxItemBytes?: number | undefined
  /** An item with more values inside it, at any depth, is an error. By default there is no limit. */
  readonly maxItemValues?: number | undefined
  /** To resume after an item: its `endOffset` and `endLine`. Push the input from that offset on. */
  readonly start?: { readonly offset: number; readonly line: number } | undefined
}

/** Synchronous: push a chunk, take the items that it completes, and repeat. */
export interface Reader {
  /** Adds input. The chunk is copied, so it can be reused. Call `next` until it gives nothing before pushing more. */
  push(chunk: Uint8Array): void
  /** Says that no more input will come, which makes an unfinished item an error. */
  end(): void
  /** The next item; undefined when more input is needed or none is left. Throws a `YsonError` from a bad item on. */
  next(): Item | undefined
  /** Whether undelivered input is held. Once `next` has given undefined, that is an unfinished item. */
  readonly pending: boolean
}

/** For callers that need each item's place; `decode` is simpler. Throws a `YsonError` if `maxItemBytes` is below 1. */
export const makeReader = (options?: Options): Reader => {
  const maxItemBytes = options?.maxItemBytes ?? 64 * 1024 * 1024
  if (!(maxItemBytes >= 1)) throw new YsonError({ reason: `maxItemBytes must be at least 1, but is ${maxItemBytes}` })
  const { line, offset } = options?.start ?? { line: 1, offset: 0 }
  return new RowReader(Math.floor(maxItemBytes), options?.maxItemValues ?? Infinity, { line, column: 1, offset })
}

const drain = (reader: Reader): Stream.Stream<Value, YsonError> => {
  const values: Array<Value> = []
  try {
    for (let item = reader.next(); item !== undefined; item = reader.next()) values.push(item.value)
    return Stream.fromArray(values)
  } catch (error) {
    if (error instanceof YsonError) return Stream.concat(Stream.fromArray(values), Stream.fail(error))
    throw error
  }
}

/** The items in a stream of bytes. Those before a bad one are emitted before the failure. */
export const decode = <E, R>(
  chunks: Stream.Stream<Uint8Array, E, R>,
  options?: Options,
): Stream.Stream<Value, YsonError | E, R> =>
  Stream.suspend(() => {
    const reader = makeReader(options)
    const items = Stream.flatMap(chunks, (chunk) => {
      reader.push(chunk)
      return drain(reader)
    })
    const last = Stream.suspend(() => {
      reader.end()
      return drain(reader)
    })
    return Stream.concat(items, last)
  })
