import { DeadLetters, type Store, type StoreError } from "@weir/runtime"
import { ByteString, Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { CommandError } from "../CommandError.ts"
import { loadPipeline } from "../loader/loadPipeline.ts"
import { withFlags } from "../messages/flags.ts"
import { storeLayer } from "../stores.ts"
import { plural, print, say } from "../terminal.ts"
import { type Options as RunOptions, runWith } from "./run.ts"

interface Options {
  readonly dir: string
  readonly store: string
}

const onLetters = <A>(
  { dir, store }: Options,
  use: (pipeline: string) => Effect.Effect<A, StoreError | CommandError, Store.Store>,
): Effect.Effect<A, StoreError | CommandError> =>
  Effect.flatMap(loadPipeline(dir), ({ name }) => Effect.provide(use(name), storeLayer(store, false)))

const integer = (value: number | null): bigint | null => (value === null ? null : BigInt(value))

const toJson = (letter: DeadLetters.DeadLetter): string => {
  const { original } = letter
  const text = original && ByteString.fromBytes(original)
  return Yson.toJson(
    new Map<string, Yson.Value>([
      ["id", integer(letter.id)],
      ["computation_id", letter.computationId],
      ["kind", letter.kind],
      ["stream_id", letter.streamId],
      ["key", letter.key],
      ["payload", letter.payload],
      ["event_time", integer(letter.eventTime)],
      ["trigger", integer(letter.trigger)],
      ["position", letter.position],
      text === null || text.isWellFormed()
        ? ["original", text]
        : ["original_base64", Buffer.from(original!).toString("base64")],
      ["error", withFlags(letter.error)],
      ["failed_at", integer(letter.failedAt)],
    ]),
  )
}

/** Fails unless each id is there. */
const find = Effect.fnUntraced(function* (
  pipeline: string,
  ids: ReadonlyArray<number>,
): Effect.fn.Return<Array<DeadLetters.DeadLetter>, StoreError | CommandError, Store.Store> {
  const found = yield* Stream.runCollect(Stream.filter(DeadLetters.list(pipeline), ({ id }) => ids.includes(id)))
  const missing = ids.filter((id) => !found.some((letter) => letter.id === id))
  if (missing.length === 0) return found
  return yield* new CommandError({ message: `The pipeline "${pipeline}" has no dead letter ${missing.join(", ")}.` })
})

export const list = (options: Options): Effect.Effect<void, unknown> =>
  onLetters(options, (pipeline) =>
    Stream.runForEachArray(DeadLetters.list(pipeline), (letters) => print(letters.map(toJson))),
  )

export const drop = (
  options: Options & { readonly id: ReadonlyArray<number>; readonly all: boolean },
): Effect.Effect<void, unknown> =>
  onLetters(
    options,
    Effect.fnUntraced(function* (pipeline) {
      if (options.all === options.id.length > 0)
        return yield* new CommandError({ message: "Give either --id or --all.", exitCode: 2 })
      const chosen = options.all ? DeadLetters.list(pipeline) : Stream.fromArray(yield* find(pipeline, options.id))
      let dropped = 0
      yield* Stream.runForEachArray(chosen, (letters) => {
        dropped += letters.length
        return DeadLetters.drop(pipeline, letters)
      })
      yield* say(`Dropped ${plural(dropped, "dead letter")}.`)
    }),
  )

export const replay: (
  options: RunOptions & { readonly id: ReadonlyArray<number>; readonly row: Option.Option<string> },
) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* (options) {
  const { id: ids, row } = options
  if (Option.isSome(row) && ids.length !== 1)
    return yield* new CommandError({ message: "--row needs exactly one --id.", exitCode: 2 })
  yield* onLetters(options, (pipeline) => find(pipeline, ids))
  const rows = new Map(Option.toArray(row).map((json) => [ids[0], json]))
  yield* runWith(options, { replay: { ids: ids.length > 0 ? ids : undefined, rows } })
})
