// Turns --input and --output into layers.
import { existsSync, realpathSync } from "node:fs"
import { resolve } from "node:path"
import { FileSink, FileSource } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { CommandError } from "./CommandError.ts"

export interface FileFlag {
  readonly stream: string
  readonly file: string
}

export const parseFileFlags = (
  flag: string,
  values: ReadonlyArray<string>,
): Effect.Effect<Array<FileFlag>, CommandError> =>
  Effect.forEach(values, (value) => {
    const match = /^([^=]+)=(.+)$/s.exec(value)
    return match === null
      ? Effect.fail(
          new CommandError({ message: `--${flag} takes STREAM=FILE, not ${JSON.stringify(value)}.`, exitCode: 2 }),
        )
      : Effect.succeed({ stream: match[1], file: match[2] })
  })

const identity = (file: string): string => (existsSync(file) ? realpathSync(file) : resolve(file))

const clash = (inputs: ReadonlyArray<FileFlag>, outputs: ReadonlyArray<FileFlag>): string | undefined => {
  for (const [index, { stream, file }] of outputs.entries()) {
    const earlier = outputs.slice(0, index)
    const sameFile = (other: FileFlag): boolean => identity(other.file) === identity(file)
    if (earlier.some((other) => other.stream === stream)) return `--output is given twice for "${stream}".`
    if (earlier.some(sameFile)) return `Two streams cannot both be written to ${file}.`
    if (inputs.some(sameFile)) return `${file} cannot be both an input and an output.`
  }
  return undefined
}

/** Several inputs for one stream are its partitions. */
export const fileLayers = (
  inputs: ReadonlyArray<FileFlag>,
  outputs: ReadonlyArray<FileFlag>,
): Effect.Effect<Layer.Layer<never>, CommandError> => {
  const message = clash(inputs, outputs)
  if (message !== undefined) return Effect.fail(new CommandError({ message, exitCode: 2 }))
  const filesOf = (stream: string): Array<string> =>
    inputs.filter((each) => each.stream === stream).map(({ file }) => file)
  const sources = [...new Set(inputs.map(({ stream }) => stream))].map((stream) =>
    FileSource.layer(stream, filesOf(stream)),
  )
  const sinks = outputs.map(({ stream, file }) => FileSink.layer(stream, file))
  return Effect.succeed(Layer.mergeAll(Layer.empty, ...sources, ...sinks))
}
