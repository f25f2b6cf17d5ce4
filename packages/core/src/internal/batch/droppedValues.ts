// Tells a forgotten Effect from one that was rightly left unrun, as under `Effect.when`. At run time the two look the
// same, so this looks at the syntax of the code that made the Effect. It reports only a value that nothing can reach.
import { type AnyNode, type Function as FunctionNode, getLineInfo, parse } from "acorn"
import { fullAncestor } from "acorn-walk"
import * as Result from "effect/Result"
import { type Frame, placeIn, sourceOf } from "./runningCode.ts"

/** A node and then its ancestors, the nearest first. */
type Path = ReadonlyArray<AnyNode>

type Fate = "dropped" | "returned" | "used"

const isFunction = (node: AnyNode): node is AnyNode & FunctionNode => "generator" in node

const isGenerator = (node: AnyNode): boolean => isFunction(node) && node.generator

const propertyOf = (node: AnyNode): string | undefined =>
  node.type === "MemberExpression" && !node.computed && node.property.type === "Identifier"
    ? node.property.name
    : undefined

/** What these methods get from a callback goes nowhere but into their own result. */
const ITERATES = new Set<string | undefined>(["forEach", "map", "flatMap"])

/** `path` begins with a function. */
const fateOfResult = (path: Path): Fate => {
  const [own, parent] = path
  if (isGenerator(own)) return "dropped"
  const isCallback = parent.type === "CallExpression" && parent.arguments[0] === own
  return isCallback && ITERATES.has(propertyOf(parent.callee)) ? fateOf(path.slice(1)) : "returned"
}

/** What becomes of the value of the expression with which `path` begins. */
const fateOf = ([node, ...above]: Path): Fate => {
  const [parent, grandparent] = above
  switch (parent.type) {
    case "ExpressionStatement":
      return "dropped"
    case "UnaryExpression":
      return parent.operator === "void" ? "dropped" : "used"
    case "SequenceExpression":
      return parent.expressions.at(-1) === node ? fateOf(above) : "dropped"
    case "ConditionalExpression":
    case "LogicalExpression":
    case "ChainExpression":
    case "AwaitExpression":
      return fateOf(above)
    case "MemberExpression":
      return propertyOf(parent) === "pipe" && grandparent.type === "CallExpression" && grandparent.callee === parent
        ? fateOf(above.slice(1))
        : "used"
    case "ReturnStatement":
    case "ArrowFunctionExpression":
      return fateOfResult(above.slice(above.findIndex(isFunction)))
    default:
      return "used"
  }
}

/** A call, or the read of a property, which may call a getter. */
interface Use {
  readonly path: Path
  /** The text of what is called. */
  readonly callee: string
  /** Whether V8 would give this offset for it. */
  readonly isAt: (offset: number) => boolean
}

const usesIn = (source: string): Array<Use> => {
  const uses: Array<Use> = []
  const program = parse(source, { ecmaVersion: "latest", sourceType: "module" })
  fullAncestor(program, (node, _, ancestors) => {
    const parent = ancestors.at(-2)!
    const isRead = node.type === "MemberExpression" && !(parent.type === "CallExpression" && parent.callee === node)
    if (!isRead && node.type !== "CallExpression") return
    const callee = node.type === "CallExpression" ? node.callee : node
    const name = callee.type === "MemberExpression" ? callee.property : callee
    const argumentsAt = node.type === "CallExpression" ? (node.arguments[0]?.start ?? node.end) : node.end
    uses.push({
      path: ancestors.toReversed() as Array<AnyNode>,
      callee: source.slice(callee.start, callee.end),
      isAt: (offset) => offset === name.start || (offset >= callee.end && offset < argumentsAt),
    })
  })
  return uses
}

/** The bundle of `weir run` has this comment between its modules, since all of it would take seconds to parse. */
const BOUNDARY = /\/\*! weir: next module \*\//g

interface Script {
  readonly source: string
  /** The modules in it, of which most scripts have one. Each is parsed when a frame is first found in it. */
  readonly parts: ReadonlyArray<{ readonly start: number; uses?: ReadonlyArray<Use> }>
}

/** A bundle takes a while to parse and much memory to keep, and its calls are mostly examined at about one time. */
const parsed = new Map<string, WeakRef<Script>>()

const scriptOf = (frame: Frame): Script => {
  const kept = parsed.get(frame.script)?.deref()
  if (kept !== undefined) return kept
  const source = sourceOf(frame)
  const starts = [0, ...Array.from(source.matchAll(BOUNDARY), ({ index }) => index)]
  const script = { source, parts: starts.map((start) => ({ start })) }
  parsed.set(frame.script, new WeakRef(script))
  return script
}

/** What the code shows of one call on a stack. */
interface Finding {
  /** Whether its value goes on to the next frame. */
  readonly isReturned: boolean
  /** Its place, if its value is dropped. */
  readonly own?: string
  /** The place of another call of the same function, in the same generator, whose value is dropped. */
  readonly alike?: string
}

const examine = (frame: Frame): Finding => {
  const { source, parts } = scriptOf(frame)
  const index = parts.findLastIndex(({ start }) => start <= frame.offset)
  const part = parts[index]
  const uses = (part.uses ??= usesIn(source.slice(part.start, parts[index + 1]?.start)))
  const own = uses.find(({ isAt }) => isAt(frame.offset - part.start))
  if (own === undefined) return { isReturned: false }
  const placeOf = ({ path: [{ start }] }: Use): string => {
    const { line, column } = getLineInfo(source, part.start + start)
    return placeIn(frame, line - 1, column)
  }
  const fate = fateOf(own.path)
  if (fate === "dropped") return { isReturned: false, own: placeOf(own) }
  const generator = own.path.find(isGenerator)
  const alike = uses.find(
    ({ path, callee }) => callee === own.callee && path.includes(generator!) && fateOf(path) === "dropped",
  )
  return { isReturned: fate === "returned", ...(alike && { alike: placeOf(alike) }) }
}

const examined = new Map<string, Finding>()

/** Code that cannot be read or parsed is taken to be right. */
const examineOnce = (frame: Frame): Finding => {
  const key = `${frame.script}:${frame.offset}`
  let found = examined.get(key)
  if (found === undefined) {
    found = Result.getOrElse(
      Result.try(() => examine(frame)),
      () => ({ isReturned: false }),
    )
    examined.set(key, found)
  }
  return found
}

/**
 * `stack` begins with a call that has given an Effect. Gives the place at which that Effect is dropped, or else one at
 * which the same generator drops the Effect of the same function, as in a branch that was not taken this time.
 */
export const placeOfDrop = (stack: ReadonlyArray<Frame>): string | undefined => {
  let isDirect = true
  for (const frame of stack) {
    if (frame.script === "") {
      // Past a function such as `Array.map`, the same call may as well give something other than Effects.
      isDirect = false
      continue
    }
    const { isReturned, own, alike } = examineOnce(frame)
    const place = own ?? (isDirect ? alike : undefined)
    if (place !== undefined || !isReturned) return place
  }
  return undefined
}
