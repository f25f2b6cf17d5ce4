/** A place in the input. Lines and columns count from 1, columns in characters; `offset` counts bytes from 0. */
export interface Position {
  readonly line: number
  readonly column: number
  readonly offset: number
}

export const startOfInput: Position = { line: 1, column: 1, offset: 0 }

export const describePosition = ({ line, column }: Position): string => `line ${line}, column ${column}`

/** The position of `bytes[to]`, given that of `bytes[from]`. */
export const advance = (origin: Position, bytes: Uint8Array, from: number, to: number): Position => {
  let { line, column } = origin
  for (let index = from; index < to; index++) {
    const byte = bytes[index]
    if (byte === 0x0a) {
      line++
      column = 1
    } else if ((byte & 0xc0) !== 0x80) {
      column++
    }
  }
  return { line, column, offset: origin.offset + to - from }
}
