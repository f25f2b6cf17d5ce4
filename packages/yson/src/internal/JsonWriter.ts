import { normalize } from "../ByteString.ts"
import type { Attributed } from "./Value.ts"
import { type Container, refuseString, Writer } from "./Writer.ts"

const formatDouble = (value: number): string => {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? '"nan"' : value > 0 ? '"inf"' : '"-inf"'
  if (Object.is(value, -0)) return "-0.0"
  return Number.isInteger(value) && Math.abs(value) < 1e21 ? `${value}.0` : String(value)
}

export class JsonWriter extends Writer {
  text = ""
  private readonly pretty: boolean
  /** Can exceed `depth`, since attributes add an object around their value. */
  private indent = 0

  constructor(pretty: boolean) {
    super()
    this.pretty = pretty
  }

  protected entity(): void {
    this.text += "null"
  }

  protected boolean(value: boolean): void {
    this.text += value
  }

  protected int64(value: bigint): void {
    this.text += value
  }

  protected uint64(value: bigint): void {
    this.text += value
  }

  protected double(value: number): void {
    this.text += formatDouble(value)
  }

  protected string(value: string): void {
    this.text += JSON.stringify(normalize(value) ?? refuseString(value))
  }

  protected key(key: string): void {
    this.string(key)
    this.text += this.pretty ? ": " : ":"
  }

  protected override attributed(value: Attributed): void {
    this.open("map")
    this.beforeItem(true)
    this.key("$attributes")
    super.attributed(value)
    this.close("map", false)
  }

  protected open(container: Container): void {
    this.text += container === "list" ? "[" : "{"
    this.indent++
  }

  protected close(container: Container, isEmpty: boolean): void {
    this.indent--
    if (!isEmpty) this.newLine()
    this.text += container === "list" ? "]" : "}"
    if (container === "attributes") {
      this.beforeItem(false)
      this.key("$value")
    }
  }

  protected beforeItem(isFirst: boolean): void {
    if (!isFirst) this.text += ","
    this.newLine()
  }

  protected afterItem(): void {}

  private newLine(): void {
    if (this.pretty) this.text += `\n${"  ".repeat(this.indent)}`
  }
}
