// Turns a file's bytes into a document in runner shape, and remembers where each part of it was written.
import { Yson, type YsonError } from "@weir/yson"
import * as Result from "effect/Result"
import { plainSource } from "./configBytes.ts"
import { childOf, keepingAttributes, type Path } from "./paths.ts"
import { describe } from "./wording.ts"

export interface Place {
  readonly line: number
  readonly column: number
}

export const START: Place = { line: 1, column: 1 }

export interface Repeat extends Place {
  readonly key: string
  readonly path: Path
}

interface Origin {
  /** The file's own top level, which for a bare static spec is not the document. */
  readonly root: Yson.Value
  readonly isBareSpec: boolean
  readonly positions: Yson.Positions
  readonly repeats: ReadonlyArray<readonly [key: string, position: Yson.Position]>
}

const origins = new WeakMap<Yson.Dictionary, Origin>()

const withoutBom = (input: string | Uint8Array): string | Uint8Array => {
  if (typeof input === "string") return input.replace(/^\uFEFF/, "")
  return input[0] === 0xef && input[1] === 0xbb && input[2] === 0xbf ? input.subarray(3) : input
}

const opensWithBracket = (input: string | Uint8Array): boolean =>
  /^\s*[{<[]/.test(typeof input === "string" ? input : String.fromCharCode(input.find((byte) => byte > 0x20) ?? 0))

/** Puts a bare static spec under `spec`. Fields of the runner config that stand beside it stay at the top. */
const wrap = (bare: Yson.Dictionary, isRunnerField: (name: string) => boolean): Yson.Dictionary =>
  new Map([
    ["spec", new Map([...bare].filter(([name]) => !isRunnerField(name)))],
    ...[...bare].filter(([name]) => isRunnerField(name)),
  ])

export interface Fault extends Place {
  readonly message: string
}

export const parseDocument = (
  input: string | Uint8Array,
  isRunnerField: (name: string) => boolean,
): Result.Result<Yson.Dictionary, Fault> => {
  const plain = plainSource(input)
  if (Result.isFailure(plain)) return Result.fail(plain.failure)
  const source = withoutBom(plain.success)
  const positions = new Yson.Positions()
  const repeats: Array<[string, Yson.Position]> = []
  const options: Yson.ParseOptions = { positions, onDuplicateKey: (key, position) => repeats.push([key, position]) }
  const parsed: Result.Result<Yson.Value, YsonError> = opensWithBracket(source)
    ? Yson.parse(source, options)
    : Yson.parseMapFragment(source, options)
  if (Result.isFailure(parsed))
    return Result.fail({ ...(parsed.failure.position ?? START), message: parsed.failure.reason })
  const root = parsed.success
  const map = Yson.withoutAttributes(root)
  if (!Yson.isMap(map)) {
    const message = `A config is a map, such as {spec = {…}}, but this is ${describe(map)}`
    return Result.fail({ ...(positions.root ?? START), message })
  }
  const isBareSpec = !map.has("spec") && map.has("computations")
  const document = isBareSpec ? wrap(map, isRunnerField) : map
  origins.set(document, { root, isBareSpec, positions, repeats })
  return Result.succeed(document)
}

/** The place of the deepest part of `path` that exists: a key in a map, or an item in a list. */
export const locate = (document: Yson.Dictionary, path: Path): Place => {
  const origin = origins.get(document)
  if (origin === undefined) return START
  const { positions } = origin
  let place = positions.root ?? START
  let node: Yson.Value | undefined = origin.root
  for (const step of origin.isBareSpec && path[0] === "spec" ? path.slice(1) : path) {
    const parent: Yson.Bare = Yson.withoutAttributes(node)
    node = childOf(parent, step)
    if (node === undefined) break
    if (Yson.isMap(parent)) place = positions.ofKey(parent, String(step)) ?? place
    else if (Yson.isList(parent)) place = positions.ofValue(parent, step) ?? place
  }
  return { line: place.line, column: place.column }
}

function* pathsOf(node: Yson.Value, path: Path): Generator<Path> {
  const bare = Yson.withoutAttributes(node)
  yield path
  if (Yson.isMap(bare) || Yson.isList(bare))
    for (const [step, child] of bare.entries()) yield* pathsOf(child, [...path, step])
}

/** The keys that were written again in the same map. One that was itself overwritten has an empty path. */
export const repeatsOf = (document: Yson.Dictionary): ReadonlyArray<Repeat> => {
  const repeats = origins.get(document)?.repeats ?? []
  if (repeats.length === 0) return []
  const idOf = ({ line, column }: Place): string => `${line}:${column}`
  const paths = new Map(Array.from(pathsOf(document, []), (path) => [idOf(locate(document, path)), path]))
  return repeats.map(([key, { line, column }]) => ({
    key,
    line,
    column,
    path: paths.get(idOf({ line, column })) ?? [],
  }))
}

/** Restores the attributes that the file had before its opening brace. */
export const withRootAttributes = (document: Yson.Dictionary): Yson.Value =>
  keepingAttributes(origins.get(document)?.root, document)
