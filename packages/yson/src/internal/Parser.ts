import type { Buffer } from "node:buffer"
import { describeByte, excerpt, hint, type Wanted } from "./hints.ts"
import { Lexer } from "./Lexer.ts"
import { describePosition, type Position } from "./Position.ts"
import type { Positions } from "./Positions.ts"
import * as S from "./syntax.ts"
import { Attributed, type Bare, type Dictionary, type List, type Value } from "./Value.ts"

/** For tools that report on a file. Without them, no position is kept and a repeated key is an error. */
export interface ParseOptions {
  /** Filled with the position of every key and value. */
  readonly positions?: Positions | undefined
  /** Allows a key to repeat in a map: this is called with each repeat, and the last value wins. */
  readonly onDuplicateKey?: ((key: string, position: Position) => void) | undefined
}

/** Stands for an index where there is no such token. */
const NOWHERE = -1

const expectations: Record<Wanted, string> = {
  value: "a value",
  key: "a key",
  equals: '"=" after the key',
  separator: '";"',
  end: "the end of the input",
}

/** Throws a `YsonError` at the first mistake. */
export class Parser extends Lexer {
  private readonly positions: ParseOptions["positions"]
  private readonly onDuplicateKey: ParseOptions["onDuplicateKey"]
  private depth = 0
  /** The index of the innermost open bracket. */
  private opened = NOWHERE
  /** The index of the last scalar, key or "=", for hints. */
  private previous = NOWHERE

  constructor(bytes: Buffer, start: number, end: number, origin: Position, options?: ParseOptions) {
    super(bytes, start, end, origin)
    this.positions = options?.positions
    this.onDuplicateKey = options?.onDuplicateKey
  }

  /** One value and nothing else; `following` is what to ask for if there is more. */
  node(following: "end" | "separator" = "end"): Value {
    this.recordRoot()
    const value = this.value()
    if (this.peek() !== S.END) this.unexpected(following)
    return value
  }

  listFragment(): List {
    this.recordRoot()
    return this.items(S.END)
  }

  mapFragment(): Dictionary {
    this.recordRoot()
    return this.entries(S.END)
  }

  private recordRoot(): void {
    if (this.positions === undefined) return
    this.peek()
    this.positions.root = this.locate(this.at)
  }

  private value(): Value {
    const byte = this.peek()
    if (byte !== S.OPEN_ATTRIBUTES) return this.bare(byte)
    const attributes = this.map(S.CLOSE_ATTRIBUTES)
    return new Attributed(attributes, this.bare(this.peek()))
  }

  private bare(byte: number): Bare {
    if (byte === S.OPEN_MAP) return this.map(S.CLOSE_MAP)
    if (byte === S.OPEN_LIST) return this.list()
    const start = this.at
    const value = this.scalar(byte)
    this.previous = start
    return value
  }

  private scalar(byte: number): Bare {
    switch (byte) {
      case S.STRING_MARKER:
        return this.readBinaryString(false)
      case S.INT64_MARKER:
        return this.readBinaryInt64()
      case S.UINT64_MARKER:
        return this.readBinaryUint64()
      case S.DOUBLE_MARKER:
        return this.readBinaryDouble()
      case S.FALSE_MARKER:
      case S.TRUE_MARKER:
        this.at++
        return byte === S.TRUE_MARKER
      case S.QUOTE:
        return this.readQuoted(false)
      case S.HASH:
        this.at++
        return null
      case S.PERCENT:
        return this.readLiteral()
      default:
        if (S.startsNumber(byte)) return this.readNumber()
        return S.startsUnquoted(byte) ? this.readUnquoted(false) : this.unexpected("value")
    }
  }

  private key(byte: number): string {
    if (byte === S.STRING_MARKER) return this.readBinaryString(true)
    if (byte === S.QUOTE) return this.readQuoted(true)
    return S.startsUnquoted(byte) ? this.readUnquoted(true) : this.unexpected("key")
  }

  private list(): List {
    const outer = this.enter()
    const list = this.items(S.CLOSE_LIST)
    this.leave(outer)
    return list
  }

  private map(closer: number): Dictionary {
    const outer = this.enter()
    const map = this.entries(closer)
    this.leave(outer)
    return map
  }

  /** Takes an opening bracket, and returns the index of the one around it. */
  private enter(): number {
    if (++this.depth > S.maxDepth) this.fail(`Values are nested more than ${S.maxDepth} levels deep`, this.at)
    const outer = this.opened
    this.opened = this.at++
    this.previous = NOWHERE
    return outer
  }

  private leave(outer: number): void {
    this.depth--
    this.opened = outer
    this.previous = NOWHERE
    this.at++
  }

  private items(closer: number): List {
    const list: Array<Value> = []
    while (this.peek() !== closer) {
      this.positions?.recordValue(list, list.length, this.locate(this.at))
      list.push(this.value())
      this.separator(closer)
    }
    return list
  }

  private entries(closer: number): Dictionary {
    const map = new Map<string, Value>()
    for (let byte = this.peek(); byte !== closer; byte = this.peek()) {
      const keyStart = this.at
      const key = this.key(byte)
      this.previous = keyStart
      if (this.peek() !== S.EQUALS) this.unexpected("equals")
      this.previous = this.at++
      if (map.has(key)) this.duplicate(key, keyStart)
      if (this.positions !== undefined) {
        this.positions.recordKey(map, key, this.locate(keyStart))
        this.peek()
        this.positions.recordValue(map, key, this.locate(this.at))
      }
      map.set(key, this.value())
      this.separator(closer)
    }
    return map
  }

  private separator(closer: number): void {
    const byte = this.peek()
    if (byte === S.SEMICOLON) this.at++
    else if (byte !== closer) this.unexpected("separator")
  }

  private duplicate(key: string, index: number): void {
    if (this.onDuplicateKey === undefined) this.fail(`The key ${JSON.stringify(excerpt(key))} is repeated`, index)
    this.onDuplicateKey(key, this.locate(index))
  }

  private unexpected(wanted: Wanted): never {
    const { at, bytes, opened } = this
    const found = at < this.end ? bytes[at] : S.END
    this.ranOut = found === S.END
    const complaint = `Expected ${expectations[wanted]} but found ${describeByte(found)}`
    // In ASCII, each closing bracket comes two after its opening one.
    if (opened !== NOWHERE && (found === S.END || (S.isCloser(found) && found !== bytes[opened] + 2))) {
      const bracket = describeByte(bytes[opened])
      this.fail(`${complaint}: the ${bracket} opened at ${describePosition(this.locate(opened))} is not closed`, at)
    }
    const advice = found === S.END ? undefined : this.advise(wanted)
    this.fail(advice === undefined ? complaint : `${complaint}: ${advice}`, at)
  }

  private advise(wanted: Wanted): string | undefined {
    const { at, bytes, previous } = this
    const first = previous === NOWHERE ? S.END : bytes[previous]
    const touching = at > 0 && !S.isSpace(bytes[at - 1])
    // A string that lacks its closing quote runs on to the opening quote of the next one.
    if (first === S.QUOTE && bytes[at - 1] === S.QUOTE && bytes[at] !== S.COMMA && bytes[at] !== S.COLON) {
      const opened = this.locate(previous)
      if (opened.line < this.locate(at).line) {
        return `the string opened at ${describePosition(opened)} may lack its closing quote`
      }
    }
    return hint(wanted, bytes.subarray(at, this.end), first, touching)
  }
}
