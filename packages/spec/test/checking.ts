import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { Check, Config } from "../src/index.ts"

export const load = (text: string | Uint8Array): Config.Config => Effect.runSync(Config.parse(text))

const SEVERITIES: Record<string, string> = { "✗": "error", "⚠": "warning" }

/**
 * Expects exactly the problems that are marked in `marked`: ✗ stands before the place of an error, and ⚠ before that of a
 * warning. Each of `messages` is a part of the matching problem's message.
 */
export const expectProblems = (marked: string, messages: ReadonlyArray<string>, options?: Check.Options): void => {
  const unmark = (text: string): string => text.replaceAll(/[✗⚠]/g, "")
  const expected = [...marked.matchAll(/[✗⚠]/g)].map(({ 0: mark, index }, count) => {
    const lines = unmark(marked.slice(0, index)).split("\n")
    const place = { line: lines.length, column: lines[lines.length - 1].length + 1 }
    return { severity: SEVERITIES[mark], ...place, message: expect.stringContaining(messages[count]) }
  })
  expect(expected).toHaveLength(messages.length)
  const problems = Check.check(load(unmark(marked)), options)
  expect(problems.map(({ severity, line, column, message }) => ({ severity, line, column, message }))).toEqual(expected)
}

export const flow = (name: string): string => `"NYT::NFlow::${name}"`

export const HASH = '{name=hash; type=uint64; required=%true; expression="farm_hash(id)"}'

export const manager = (path: string, mark = ""): string => `{parameters={${mark}path="${path}"}}`

export const joiner = (fields = ""): string => `{parameters={path="//read"}; ${fields}}`

export const tuning = (fields: string): string => `computations={count={${fields}}}`

export const relay = (inputs: string, outputs: string, fields = ""): string =>
  `relay={computation_class_name=${flow("TPassthroughComputation")}; group_by_schema=[${HASH}; {name=id; type=string}];
    input_stream_ids=[${inputs}]; output_stream_ids=[${outputs}]; ${fields}}`

const PARTS = {
  top: "",
  readerClass: flow("TSwiftPassthroughOrderedSourceComputation"),
  source: `source_class_name=${flow("TRandomSource")}`,
  reader: "",
  class: `computation_class_name=${flow("NCompanion::TTransformCompanionComputation")}`,
  key: `group_by_schema=[${HASH}; {name=id; type=string}]`,
  inputs: "input_stream_ids=[event]",
  outputs: "output_stream_ids=[total]",
  count: "",
  computations: "",
  streams: "",
  spec: "",
  dynamic: "",
}

export type Parts = Partial<typeof PARTS>

/** A faultless config, in which `reader` feeds `count`, with some parts replaced or added. */
export const pipeline = (changes: Parts = {}): string => {
  const parts = { ...PARTS, ...changes }
  return `{
  cluster_url=home; path="//pipeline"; ${parts.top && `${parts.top};`}
  spec={
    computations={
      reader={
        computation_class_name=${parts.readerClass};
        source_streams={feed={${parts.source}}};
        output_stream_ids=[event];
        ${parts.reader}
      };
      count={
        ${parts.class};
        ${parts.key};
        ${parts.inputs};
        ${parts.outputs};
        ${parts.count}
      };
      ${parts.computations}
    };
    streams={
      event={schema=[{name=id; type=string}; {name=time; type=uint64; required=%true}; {name=price; type=double}]};
      total={schema=[{name=id; type=string}]};
      ${parts.streams}
    };
    ${parts.spec}
  };
  dynamic_spec={${parts.dynamic}};
}`
}

export type Case = [name: string, parts: Parts, ...messages: Array<string>]

export const expectCase = (...[, parts, ...messages]: Case): void => expectProblems(pipeline(parts), messages)
