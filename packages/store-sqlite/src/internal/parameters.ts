// The values of statements, as libsql takes them.
import type { Parameter } from "./Connection.ts"

export interface ParameterSink {
  add(value: Parameter): void
  /** As `add(BigInt(value))`. A number must be a safe integer. */
  addInteger(value: number | bigint): void
  /** As `add(storedUint64(value))`. */
  addUint64(value: bigint): void
}

export const FIRST_UINT64_AS_TEXT = 1n << 63n

/** Part of the format. Text sorts after every number. */
export const storedUint64 = (value: bigint): Parameter =>
  value < FIRST_UINT64_AS_TEXT ? value : String(value).padStart(20, "0")

export class ParameterList implements ParameterSink {
  readonly values: Array<Parameter> = []

  add(value: Parameter): void {
    this.values.push(value)
  }

  addInteger(value: number | bigint): void {
    this.values.push(BigInt(value))
  }

  addUint64(value: bigint): void {
    this.values.push(storedUint64(value))
  }
}
