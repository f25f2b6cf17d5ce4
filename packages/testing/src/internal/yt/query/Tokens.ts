import { Yson } from "@weir/yson"
import { at, notModelled, quote } from "../errors.ts"

export type Token = { readonly offset: number } & (
  | { readonly kind: "symbol" | "name" | "placeholder" | "end"; readonly text: string }
  | { readonly kind: "literal"; readonly value: Yson.Value }
)

/** These name a column only in quotes, also those that the stand-in has no use for. */
const KEYWORDS = new Set(
  `select from where having offset limit join array using group by with totals order asc desc left as on unnest and or
  is not between in transform like ilike rlike regexp escape case when then else end index`.split(/\s+/),
)

const CONSTANTS = new Map<string, Yson.Value>([
  ["null", null],
  ["#", null],
  ["true", true],
  ["%true", true],
  ["false", false],
  ["%false", false],
])

const TOKEN =
  /(?<word>%?[a-z_]\w*|#)|(?<number>-?\d+(?:u|(?:\.\d*)?(?:e[+-]?\d+)?))|(?<quoted>(?<mark>["'`])(?:\\.|(?!\k<mark>)[^\\])*\k<mark>)|\{(?<placeholder>[a-z_]\w*)\}|<=|>=|!=|<>|[=<>(),*]/isy

const unquote = (quoted: string): string =>
  Yson.parseUnsafe(`"${quoted.slice(1, -1).replace(/\\.|"/gs, (each) => (each === '"' ? '\\"' : each))}"`) as string

export class Tokens {
  next: Token
  private readonly text: string
  private offset = 0

  constructor(text: string) {
    this.text = text
    this.next = this.read()
  }

  take(): Token {
    const token = this.next
    this.next = this.read()
    return token
  }

  /** Takes a keyword or a sign, if it comes next. */
  accept(symbol: string): boolean {
    if (this.next.kind !== "symbol" || this.next.text !== symbol) return false
    this.take()
    return true
  }

  expect(symbol: string): void {
    if (!this.accept(symbol)) this.refuse(quote(symbol))
  }

  name(): string {
    const { next } = this
    if (next.kind !== "name") return this.refuse("a name")
    this.take()
    return next.text
  }

  refuse(wanted: string, offset = this.next.offset): never {
    const found = offset < this.text.length ? quote(this.text.slice(offset, offset + 40)) : "its end"
    return notModelled(`this query, or it is malformed: expected ${wanted} at character ${offset + 1}, found ${found}`)
  }

  private read(): Token {
    const { text } = this
    while (/\s/.test(text[this.offset] ?? "")) this.offset++
    const { offset } = this
    if (offset === text.length) return { offset, kind: "end", text: "" }
    if (text[offset] === "[") return { offset, kind: "name", text: this.bracketed() }
    TOKEN.lastIndex = offset
    const match = TOKEN.exec(text) ?? this.refuse("a name, a value or a comparison", offset)
    this.offset = TOKEN.lastIndex
    const { word, number, quoted, mark, placeholder } = match.groups!
    const place = `The query, at character ${offset + 1}`
    if (placeholder) return { offset, kind: "placeholder", text: placeholder }
    if (number) return { offset, kind: "literal", value: at(place, () => Yson.parseUnsafe(number)) }
    if (quoted) {
      const value = at(place, () => unquote(quoted))
      return mark === "`" ? { offset, kind: "name", text: value } : { offset, kind: "literal", value }
    }
    const lower = match[0].toLowerCase()
    if (CONSTANTS.has(lower)) return { offset, kind: "literal", value: CONSTANTS.get(lower)! }
    return word && !KEYWORDS.has(lower) ? { offset, kind: "name", text: word } : { offset, kind: "symbol", text: lower }
  }

  /** Brackets nest, and have no escapes. */
  private bracketed(): string {
    const start = this.offset
    for (let depth = 0; this.offset < this.text.length;) {
      const char = this.text[this.offset++]
      if (char === "[") depth++
      if (char === "]" && --depth === 0) return this.text.slice(start + 1, this.offset - 1)
    }
    return this.refuse('a name that ends with "]"', start)
  }
}
