import * as S from "./syntax.ts"

/** What the parser wanted where it found something else. */
export type Wanted = "value" | "key" | "equals" | "separator" | "end"

const noComments = "YSON has no comments"
const needsQuotes = "put the string in double quotes"

export const describeByte = (byte: number): string => {
  if (byte === S.END) return "the end of the input"
  if (byte === S.QUOTE) return "a quoted string"
  if (S.isMarker(byte)) return "a binary value"
  if (byte > 0x20 && byte < 0x7f) return JSON.stringify(String.fromCharCode(byte))
  return `the byte 0x${byte.toString(16).padStart(2, "0")}`
}

/** Shortens what a message quotes from the input. */
export const excerpt = (text: string): string => (text.length > 60 ? `${text.slice(0, 60)}...` : text)

/**
 * The likely mistake, when `rest` (the input from the unexpected byte on) is not what was wanted. `previous` is the
 * first byte of the token before, and `touching` says that no space follows that token.
 */
export const hint = (wanted: Wanted, rest: Uint8Array, previous: number, touching: boolean): string | undefined => {
  const [found, second, third] = rest
  if (found === S.COMMA) return 'items are separated by ";", not by commas'
  if (found === S.APOSTROPHE) return "strings take double quotes, not single ones"
  if (found === S.COLON && wanted === "equals") return 'write "=" between a key and its value'
  if (found === 0xef && second === 0xbb && third === 0xbf) return "remove the byte order mark"
  if (found === S.HASH) return noComments
  if (found === S.SEMICOLON && wanted === "end") return 'a single value has no ";" after it'

  if (wanted === "value" || wanted === "key") {
    if (found === S.SLASH) {
      const isComment = wanted === "key" || second === S.ASTERISK || (second === S.SLASH && S.isSpace(third))
      return isComment ? noComments : "put the path in double quotes"
    }
    if (found === S.SEMICOLON) return previous === S.EQUALS ? 'write "#" for no value' : 'remove the extra ";"'
    if (found === S.OPEN_ATTRIBUTES) {
      return wanted === "key" ? "a key cannot have attributes" : "a value has at most one block of attributes"
    }
    if (wanted === "key" && S.startsNumber(found)) return "keys are strings, so put it in double quotes"
    if (found === S.DOT && S.isDigit(second)) return "a number needs a digit before its point"
    return isStrayText(found) ? needsQuotes : undefined
  }

  if (previous === S.HASH && found !== undefined && !S.isCloser(found)) {
    return `"#" is the empty value and needs a ";" after it; ${noComments}`
  }
  if (touching && S.startsUnquoted(previous) && isStrayText(found)) return needsQuotes
  if (found === S.SLASH) return noComments
  if (wanted === "equals") return undefined
  if (found === S.EQUALS) return 'only a map has keys, and its items are separated by ";"'
  const startsItem = found !== undefined && !S.isCloser(found) && !isStrayText(found)
  return wanted === "separator" && startsItem ? 'is a ";" missing before it?' : undefined
}

/** Whether a byte could be part of text, though it begins no token. */
const isStrayText = (byte: number): boolean =>
  byte > 0x20 && !S.startsUnquoted(byte) && !S.startsNumber(byte) && !'"#%;=<>[]{}'.includes(String.fromCharCode(byte))
