// Turns the flags of `weir deploy` into the queues of a generated config.
import { Names, Plan } from "@weir/core/unstable"
import { Generator, RichPath } from "@weir/spec/unstable"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import { CommandError } from "../CommandError.ts"
import { parseFileFlags } from "../fileFlags.ts"

export interface QueueFlags {
  readonly input: ReadonlyArray<string>
  readonly output: ReadonlyArray<string>
  readonly consumer: Option.Option<string>
  readonly producer: Option.Option<string>
  readonly cluster: Option.Option<string>
}

const usage = (message: string): CommandError => new CommandError({ message, exitCode: 2 })

export const namesQueues = ({ input, output, consumer, producer }: QueueFlags): boolean =>
  input.length + output.length > 0 || Option.isSome(consumer) || Option.isSome(producer)

/** Flow wants each path to name its cluster, so one that names none is on that of --cluster. */
const pathOf = (flag: string, text: string, { cluster }: QueueFlags): Effect.Effect<Yson.Value, CommandError> => {
  const parsed = Result.getOrUndefined(RichPath.parse(text))
  if (!parsed?.path.startsWith("//"))
    return Effect.fail(usage(`--${flag} takes a YTsaurus path, such as //home/me/queue.`))
  const isComplete = parsed.cluster !== undefined || Option.isNone(cluster)
  return Effect.succeed(isComplete ? text : new Yson.Attributed(new Map([["cluster", cluster.value]]), text))
}

const byStream = Effect.fnUntraced(function* (
  flag: "input" | "output",
  known: ReadonlyArray<string>,
  flags: QueueFlags,
): Effect.fn.Return<ReadonlyMap<string, Yson.Value>, CommandError> {
  const queues = new Map<string, Yson.Value>()
  const given = Effect.mapError(parseFileFlags(flag, flags[flag]), ({ message }) =>
    usage(message.replace("FILE", "QUEUE")),
  )
  for (const { stream, file } of yield* given) {
    const name = JSON.stringify(stream)
    if (!known.includes(stream))
      return yield* usage(`The pipeline has no ${flag} ${name}. ${Names.hint(stream, known)}`)
    if (queues.has(stream)) return yield* usage(`--${flag} is given twice for ${name}.`)
    queues.set(stream, yield* pathOf(flag, file, flags))
  }
  return queues
})

/** The queues that the flags name, and the flags that a launch would still need. */
export const readQueues = Effect.fnUntraced(function* (
  plan: Plan.Plan,
  flags: QueueFlags,
): Effect.fn.Return<{ readonly queues: Generator.Queues; readonly missing: ReadonlyArray<string> }, CommandError> {
  const sources = Plan.sourcesOf(plan).map(({ names }) => names[0])
  const needed = Generator.outputs(plan)
  const written = [...new Set([...plan.steps.flatMap((step) => [...step.outputs.keys()]), ...needed])]
  const optional = (flag: "consumer" | "producer"): Effect.Effect<Yson.Value | undefined, CommandError> =>
    Option.match(flags[flag], { onNone: () => Effect.undefined, onSome: (text) => pathOf(flag, text, flags) })
  const queues = {
    inputs: yield* byStream("input", sources, flags),
    outputs: yield* byStream("output", written, flags),
    consumer: yield* optional("consumer"),
    producer: yield* optional("producer"),
  }
  const missing = [
    ...sources.filter((id) => !queues.inputs.has(id)).map((id) => `--input ${id}=QUEUE`),
    ...needed.filter((id) => !queues.outputs.has(id)).map((id) => `--output ${id}=QUEUE`),
    ...(sources.length > 0 && queues.consumer === undefined ? ["--consumer PATH"] : []),
  ]
  return { queues, missing }
})
