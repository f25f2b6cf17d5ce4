import { Yson } from "@weir/yson"
import { fail, notModelled, quote } from "../errors.ts"
import { integerOf, show } from "../values.ts"
import { Tokens } from "./Tokens.ts"

export type Operand = { readonly column: string } | { readonly value: Yson.Value }

export type Operator = "=" | "!=" | "<" | "<=" | ">" | ">="

/** `between`, `in` and `is_null` are rewritten to these forms. The sides of a comparison are tuples. */
export type Condition<Side = ReadonlyArray<Operand>> =
  | { readonly kind: "and" | "or"; readonly parts: ReadonlyArray<Condition<Side>> }
  | { readonly kind: "not"; readonly part: Condition<Side> }
  | { readonly kind: "compare"; readonly operator: Operator; readonly left: Side; readonly right: Side }

export interface Query {
  /** Undefined for `*`. An item without a column is `sum(1)`. */
  readonly items: ReadonlyArray<{ readonly name: string; readonly column: string | undefined }> | undefined
  readonly from: string
  readonly where: Condition
  readonly grouped: boolean
  readonly orderBy: ReadonlyArray<{ readonly column: string; readonly descending: boolean }>
  readonly limit: number | undefined
}

const OPERATORS: ReadonlyArray<Operator | "<>"> = ["=", "!=", "<>", "<", "<=", ">", ">="]
const MAX_DEPTH = 50

type Tuple = ReadonlyArray<Operand>

const compare = (left: Tuple, operator: Operator, right: Tuple): Condition =>
  left.length === right.length
    ? { kind: "compare", operator, left, right }
    : fail(`The query compares a tuple of ${left.length} with one of ${right.length}`)

/** An operand with no operator means `operand = true`. */
const asCondition = (parsed: Condition | Tuple): Condition =>
  "kind" in parsed ? parsed : compare(parsed, "=", [{ value: true }])

class Parser {
  private readonly tokens: Tokens
  private readonly placeholders: Yson.Dictionary
  private depth = 0

  constructor(text: string, placeholders: Yson.Dictionary) {
    this.tokens = new Tokens(text)
    this.placeholders = placeholders
  }

  query(): Query {
    const { tokens } = this
    const items = tokens.accept("*") ? undefined : this.separated(",", () => this.item())
    tokens.expect("from")
    const from = tokens.name()
    const where: Condition = tokens.accept("where") ? asCondition(this.or()) : { kind: "and", parts: [] }
    const grouped = this.clause("group")
    if (grouped) this.one()
    const orderBy = this.clause("order") ? this.separated(",", () => this.ordering()) : []
    const limit = tokens.accept("limit") ? this.limit() : undefined
    if (tokens.next.kind !== "end") tokens.refuse("the end")
    if (orderBy.length > 0 && limit === undefined) fail("ORDER BY needs a LIMIT")
    return { items, from, where, grouped, orderBy, limit }
  }

  private clause(keyword: string): boolean {
    if (!this.tokens.accept(keyword)) return false
    this.tokens.expect("by")
    return true
  }

  private separated<A>(separator: string, item: () => A): Array<A> {
    const items = [item()]
    while (this.tokens.accept(separator)) items.push(item())
    return items
  }

  private one(): void {
    const { next } = this.tokens
    if (next.kind !== "literal" || next.value !== 1n) this.tokens.refuse("1")
    this.tokens.take()
  }

  private item(): { name: string; column: string | undefined } {
    const { tokens } = this
    const column = tokens.name()
    if (!tokens.accept("(")) return { name: tokens.accept("as") ? tokens.name() : column, column }
    if (column.toLowerCase() !== "sum") notModelled(`the function ${quote(column)}`)
    this.one()
    tokens.expect(")")
    return { name: tokens.accept("as") ? tokens.name() : "sum(1)", column: undefined }
  }

  private ordering(): { column: string; descending: boolean } {
    const column = this.tokens.name()
    return { column, descending: !this.tokens.accept("asc") && this.tokens.accept("desc") }
  }

  /** A cluster's grammar has no placeholder here. */
  private limit(): number {
    const { next } = this.tokens
    const limit = next.kind === "literal" ? integerOf(next.value) : undefined
    if (limit === undefined || limit < 0n) return this.tokens.refuse("a number of rows")
    this.tokens.take()
    return Number(limit)
  }

  private joined(kind: "and" | "or", part: () => Condition | Tuple): Condition | Tuple {
    const parts = this.separated(kind, part)
    return parts.length === 1 ? parts[0] : { kind, parts: parts.map(asCondition) }
  }

  private or(): Condition | Tuple {
    return this.joined("or", () => this.joined("and", () => this.not()))
  }

  private not(): Condition | Tuple {
    if (++this.depth > MAX_DEPTH) fail(`The query nests deeper than ${MAX_DEPTH}`)
    const parsed = this.tokens.accept("not") ? this.negate(this.not()) : this.comparison()
    this.depth--
    return parsed
  }

  private negate(parsed: Condition | Tuple): Condition {
    return { kind: "not", part: asCondition(parsed) }
  }

  private comparison(): Condition | Tuple {
    const { tokens } = this
    const left = this.atom()
    if ("kind" in left) return left
    const operator = OPERATORS.find((each) => tokens.accept(each))
    if (operator !== undefined) return compare(left, operator === "<>" ? "!=" : operator, this.tuple())
    const negated = tokens.accept("not")
    let condition: Condition
    if (tokens.accept("between")) {
      const lower = compare(left, ">=", this.constants())
      tokens.expect("and")
      condition = { kind: "and", parts: [lower, compare(left, "<=", this.constants())] }
    } else if (tokens.accept("in")) {
      tokens.expect("(")
      condition = { kind: "or", parts: this.separated(",", () => compare(left, "=", this.constants())) }
      tokens.expect(")")
    } else return negated ? tokens.refuse('"in" or "between"') : left
    return negated ? this.negate(condition) : condition
  }

  private tuple(): Tuple {
    const { offset } = this.tokens.next
    const parsed = this.atom()
    return "kind" in parsed ? this.tokens.refuse("a column, a value or a tuple", offset) : parsed
  }

  private constants(): Tuple {
    const { offset } = this.tokens.next
    const tuple = this.tuple()
    return tuple.every((operand) => "value" in operand) ? tuple : this.tokens.refuse("constants", offset)
  }

  private atom(): Condition | Tuple {
    const { tokens } = this
    const { next } = tokens
    if (tokens.accept("(")) {
      const parts = this.separated(",", () => this.or())
      tokens.expect(")")
      if (parts.length === 1) return parts[0]
      return parts.map((part) =>
        "kind" in part || part.length > 1 ? tokens.refuse("a flat tuple", next.offset) : part[0],
      )
    }
    if (next.kind === "symbol" || next.kind === "end") return tokens.refuse("a column or a value")
    tokens.take()
    if (next.kind === "literal") return [{ value: next.value }]
    if (next.kind === "placeholder") return [{ value: this.placeholder(next.text) }]
    if (!tokens.accept("(")) return [{ column: next.text }]
    if (next.text.toLowerCase() !== "is_null") notModelled(`the function ${quote(next.text)}`)
    const column = tokens.name()
    tokens.expect(")")
    return compare([{ column }], "=", [{ value: null }])
  }

  private placeholder(name: string): Yson.Value {
    const value = this.placeholders.get(name)
    if (value === undefined) return fail(`The placeholder ${quote(name)} has no value`)
    // A cluster writes it into the query with six decimals.
    if (typeof value === "number") return Number(value.toFixed(6))
    const isScalar = value === null || typeof value !== "object" || value instanceof Yson.Uint64
    return isScalar ? value : notModelled(`a placeholder that is not a scalar: ${name}=${show(value)}`)
  }
}

export const parseQuery = (text: string, placeholders: Yson.Dictionary): Query => new Parser(text, placeholders).query()
