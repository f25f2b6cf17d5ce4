import { escape, isPlain } from "./escapes.ts"
import { encode } from "./utf8.ts"
import { type Container, refuseString, Writer } from "./Writer.ts"

const brackets: Record<Container, string> = { list: "[]", map: "{}", attributes: "<>" }

const quote = (text: string): string => {
  for (let index = 0; index < text.length; index++) {
    if (!isPlain(text.charCodeAt(index))) return `"${escape(encode(text) ?? refuseString(text))}"`
  }
  return `"${text}"`
}

const formatDouble = (value: number): string => {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "%nan" : value > 0 ? "%inf" : "%-inf"
  if (value < 0 || Object.is(value, -0)) return `-${formatDouble(-value)}`
  const text = String(value)
  // JavaScript turns to an exponent below 1e-6, and the C++ writer only below 1e-10.
  if (value < 1e-6 && value >= 1e-10) {
    const [mantissa, exponent] = text.split("e-")
    return `0.${"0".repeat(Number(exponent) - 1)}${mantissa.replace(".", "")}`
  }
  return Number.isInteger(value) && value < 1e21 ? `${text}.` : text
}

/** Text YSON, byte for byte as YTsaurus's C++ writer spells it. */
export class TextWriter extends Writer {
  text = ""
  private readonly pretty: boolean

  constructor(pretty: boolean) {
    super()
    this.pretty = pretty
  }

  protected entity(): void {
    this.text += "#"
  }

  protected boolean(value: boolean): void {
    this.text += value ? "%true" : "%false"
  }

  protected int64(value: bigint): void {
    this.text += value
  }

  protected uint64(value: bigint): void {
    this.text += `${value}u`
  }

  protected double(value: number): void {
    this.text += formatDouble(value)
  }

  protected string(value: string): void {
    this.text += quote(value)
  }

  protected key(key: string): void {
    this.text += quote(key) + (this.pretty ? " = " : "=")
  }

  protected open(container: Container): void {
    this.text += brackets[container][0]
  }

  protected close(container: Container, isEmpty: boolean): void {
    if (this.pretty && !isEmpty) this.newLine()
    this.text += brackets[container][1]
    if (this.pretty && container === "attributes") this.text += " "
  }

  protected beforeItem(): void {
    if (this.pretty && this.depth > 0) this.newLine()
  }

  protected afterItem(): void {
    this.text += this.depth === 0 ? ";\n" : ";"
  }

  private newLine(): void {
    this.text += `\n${"    ".repeat(this.depth)}`
  }
}
