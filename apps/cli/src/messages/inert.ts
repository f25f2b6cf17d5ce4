// Keeps users' text from steering the terminal that shows it.

/** What could steer a terminal, begin a line, or turn the text around. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu

/** For one line. It escapes as JSON does, so it leaves a line of JSON with the same meaning. */
export const inert = (text: string): string =>
  text.replaceAll(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`)

/** For a message, which keeps its lines and tabs. */
export const printable = (text: string): string =>
  text.replaceAll(UNSAFE, (character) => {
    if (character === "\n" || character === "\t") return character
    const code = character.charCodeAt(0)
    return code > 0xff ? inert(character) : `\\x${code.toString(16).padStart(2, "0")}`
  })
