// Parses the part of YTsaurus's query language that key expressions use.
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import { refuse } from "./failures.ts"

export type Syntax =
  | { readonly kind: "literal"; readonly value: Yson.Value }
  | { readonly kind: "column"; readonly name: string }
  | { readonly kind: "call"; readonly name: string; readonly args: ReadonlyArray<Syntax> }
  | { readonly kind: "operator"; readonly name: string; readonly args: ReadonlyArray<Syntax> }

const TOKEN =
  /\s*(\d[\w.]*|[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\[[^\]]+\]|`[^`]+`|<<|>>|%true|%false|\S)/gy

/** Binary operators, from the loosest to the tightest. */
const LEVELS = [["|"], ["&"], ["<<", ">>"], ["+", "-"], ["*", "/", "%"]]

const KEYWORDS = new Map<string, Yson.Value>([
  ["true", true],
  ["%true", true],
  ["false", false],
  ["%false", false],
  ["null", null],
  ["#", null],
])

// Bounds the parser's recursion.
const MAX_TOKENS = 500

const literal = (token: string): Syntax => {
  const doubleQuoted = token.startsWith("'")
    ? `"${token.slice(1, -1).replaceAll(/\\.|"/g, (part) => (part === '"' ? '\\"' : part))}"`
    : token
  const value = Yson.parse(doubleQuoted)
  return Result.isSuccess(value) ? { kind: "literal", value: value.success } : refuse(`${token} is not a valid literal`)
}

export const parseExpression = (text: string): Syntax => {
  const tokens = [...text.matchAll(TOKEN)].map((match) => match[1])
  if (tokens.length > MAX_TOKENS) refuse(`it has more than ${MAX_TOKENS} tokens`)
  let next = 0

  const unexpected = (wanted: string): never =>
    refuse(`expected ${wanted}, found ${next < tokens.length ? JSON.stringify(tokens[next]) : "its end"}`)

  const accept = (token: string): boolean => tokens[next] === token && ++next > 0

  const call = (name: string): Syntax => {
    const args: Array<Syntax> = []
    while (!accept(")")) {
      if (args.length > 0 && !accept(",")) unexpected('"," or ")"')
      args.push(binary(0))
    }
    return { kind: "call", name: name.toLowerCase(), args }
  }

  const operand = (): Syntax => {
    for (const name of ["-", "+", "~"]) if (accept(name)) return { kind: "operator", name, args: [operand()] }
    if (accept("(")) {
      const inner = binary(0)
      return accept(")") ? inner : unexpected('")"')
    }
    const token = tokens[next] ?? ""
    const keyword = KEYWORDS.get(token.toLowerCase())
    if (keyword === undefined && !/^([\w$]|["'[`].)/s.test(token)) unexpected("a column, a literal or a function")
    next++
    if (keyword !== undefined) return { kind: "literal", value: keyword }
    if (/^[\d"']/.test(token)) return literal(token)
    if (/^[[`]/.test(token)) return { kind: "column", name: token.slice(1, -1) }
    return accept("(") ? call(token) : { kind: "column", name: token }
  }

  const binary = (level: number): Syntax => {
    if (level === LEVELS.length) return operand()
    let left = binary(level + 1)
    while (LEVELS[level].includes(tokens[next])) {
      const name = tokens[next++]
      left = { kind: "operator", name, args: [left, binary(level + 1)] }
    }
    return left
  }

  const syntax = binary(0)
  return next < tokens.length ? unexpected("an operator") : syntax
}
