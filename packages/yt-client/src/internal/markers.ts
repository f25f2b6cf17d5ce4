// The bytes that begin the tokens of binary YSON.
export const STRING = 0x01
export const INT64 = 0x02
export const DOUBLE = 0x03
export const FALSE = 0x04
export const TRUE = 0x05
export const UINT64 = 0x06
export const QUOTE = 0x22
export const ENTITY = 0x23
export const SEPARATOR = 0x3b
export const OPEN_ATTRIBUTES = 0x3c
export const EQUALS = 0x3d
export const CLOSE_ATTRIBUTES = 0x3e
export const OPEN_LIST = 0x5b
export const BACKSLASH = 0x5c
export const CLOSE_LIST = 0x5d
export const OPEN_MAP = 0x7b
export const CLOSE_MAP = 0x7d
