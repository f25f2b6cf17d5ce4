// Escapes control characters in users' text, so that a terminal shows them and does not act on them.

/** Characters that a terminal acts on, that begin a line, or that change the direction of text. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu

/** Escapes one line as JSON does, so a line of JSON keeps its meaning. */
export const escapeControls = (text: string): string =>
  text.replaceAll(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`)

/** Escapes a message, but keeps its line breaks and tabs. */
export const printable = (text: string): string =>
  text.replaceAll(UNSAFE, (character) => {
    if (character === "\n" || character === "\t") return character
    const code = character.charCodeAt(0)
    return code > 0xff ? escapeControls(character) : `\\x${code.toString(16).padStart(2, "0")}`
  })
