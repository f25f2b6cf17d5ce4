/** Writes a stream to a topic, exactly once for readers with `isolation.level=read_committed`. */
import { Sink } from "@weir/runtime"
import type * as Layer from "effect/Layer"
import { makeSink } from "./internal/sink/sink.ts"
import type { Options } from "./internal/sinkOptions.ts"

export type { Options }

/** Connects only when the engine opens it. */
export const make: (options: Options) => Sink.Sink = makeSink

/** Sends the stream to the topic, in place of the sinks that the spec names for it. */
export const layer = (stream: string, options: Options): Layer.Layer<never> => Sink.layer(stream, make(options))
