// What the services need from a transport.
import type { Yson } from "@weir/yson"
import type * as Effect from "effect/Effect"
import type * as Stream from "effect/Stream"
import type { YtError } from "../YtError.ts"

/** What a repeat of the command would do, which decides when it is retried and what a lost reply means. */
export type Safety =
  /** It changes nothing that matters. */
  | "read"
  /** A repeat with the same mutation id gets the first answer. */
  | "mutation"
  /** A repeat adds nothing to the first. */
  | "idempotent"
  /** A write outside a transaction: a repeat would write again. */
  | "once"
  /** A write inside a transaction: a repeat would write again, but only if the transaction commits. */
  | "buffered"
  | "commit"

/** Names a command in messages. */
export interface Label {
  readonly name: string
  readonly path?: string | undefined
}

/** Those that are `undefined` are left out. */
export type Parameters = Readonly<Record<string, Yson.Value | undefined>>

export interface Command extends Label {
  readonly safety: Safety
  readonly parameters: Parameters
  /** The value of a `set`. */
  readonly value?: Yson.Value | undefined
  /** Rows or keys, as a binary list fragment. */
  readonly rows?: Uint8Array | undefined
}

/** Turns the bytes of one reply into rows. Throws `YsonError` or `IllegalArgument`. */
export interface Decoder<A> {
  /** Adds the rows that the chunk completes. No chunk means the end. */
  decode(chunk: Uint8Array | undefined, rows: Array<A>): void
}

export type Execute = (command: Command) => Effect.Effect<Yson.Value, YtError>

export interface Driver {
  readonly execute: Execute
  readonly collect: <A>(command: Command, decoder: () => Decoder<A>) => Effect.Effect<Array<A>, YtError>
  /** Retried only until the first row. */
  readonly stream: <A>(command: Command, decoder: () => Decoder<A>) => Stream.Stream<A, YtError>
  /** Also gives a driver that sends everything to the data proxy that answered. */
  readonly executeAndPin: (command: Command) => Effect.Effect<readonly [Yson.Value, Driver], YtError>
}

export const toDictionary = (parameters: Parameters): Map<string, Yson.Value> =>
  new Map(Object.entries(parameters).filter((entry): entry is [string, Yson.Value] => entry[1] !== undefined))
