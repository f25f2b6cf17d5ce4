export const maxDepth = 256

/** Stands for a byte where the input has ended. */
export const END = -1

export const STRING_MARKER = 0x01
export const INT64_MARKER = 0x02
export const DOUBLE_MARKER = 0x03
export const FALSE_MARKER = 0x04
export const TRUE_MARKER = 0x05
export const UINT64_MARKER = 0x06

export const QUOTE = 0x22
export const HASH = 0x23
export const PERCENT = 0x25
export const APOSTROPHE = 0x27
export const ASTERISK = 0x2a
const PLUS = 0x2b
export const COMMA = 0x2c
export const MINUS = 0x2d
export const DOT = 0x2e
export const SLASH = 0x2f
export const ZERO = 0x30
export const COLON = 0x3a
export const SEMICOLON = 0x3b
export const OPEN_ATTRIBUTES = 0x3c
export const EQUALS = 0x3d
export const CLOSE_ATTRIBUTES = 0x3e
export const OPEN_LIST = 0x5b
export const BACKSLASH = 0x5c
export const CLOSE_LIST = 0x5d
const UNDERSCORE = 0x5f
export const OPEN_MAP = 0x7b
export const CLOSE_MAP = 0x7d

export const maxVarintBytes = 10

export const isSpace = (byte: number): boolean => byte === 0x20 || (byte >= 0x09 && byte <= 0x0d)

export const isDigit = (byte: number): boolean => byte >= ZERO && byte <= 0x39

const isLetter = (byte: number): boolean => (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a

export const isMarker = (byte: number): boolean => byte >= STRING_MARKER && byte <= UINT64_MARKER

export const isCloser = (byte: number): boolean =>
  byte === CLOSE_MAP || byte === CLOSE_LIST || byte === CLOSE_ATTRIBUTES

export const isOpener = (byte: number): boolean => byte === OPEN_MAP || byte === OPEN_LIST || byte === OPEN_ATTRIBUTES

export const startsNumber = (byte: number): boolean => isDigit(byte) || byte === MINUS || byte === PLUS

export const continuesNumber = (byte: number): boolean => startsNumber(byte) || byte === DOT || isLetter(byte)

export const startsUnquoted = (byte: number): boolean => isLetter(byte) || byte === UNDERSCORE

export const continuesUnquoted = (byte: number): boolean =>
  startsUnquoted(byte) || isDigit(byte) || byte === MINUS || byte === DOT || byte === PERCENT

/** The value of a hex digit, or 16 for any other byte. */
export const digitValue = (byte: number): number => {
  if (isDigit(byte)) return byte - ZERO
  const lower = byte | 0x20
  return lower >= 0x61 && lower <= 0x66 ? lower - 0x57 : 16
}
