// Finds the rows whose numbers `JSON.parse` cannot be trusted with, so that only those get the exact second pass.

const isDigit = (text: string, at: number): boolean => text.charCodeAt(at) >= 0x30 && text.charCodeAt(at) <= 0x39

const digitsAround = (text: string, point: number): number => {
  let start = point
  let end = point
  while (isDigit(text, start - 1)) start--
  while (isDigit(text, end + 1)) end++
  return end - start
}

/** Longer than any double needs, and short enough to keep the search linear. */
const LONGEST_NUMBER = 40

const looksWhole = (text: string, inside: number): boolean => {
  const isPart = (at: number): boolean => isDigit(text, at) || ".eE+-".includes(text[at])
  let start = inside
  let end = inside
  while (end - start < LONGEST_NUMBER && isPart(start - 1)) start--
  while (end - start < LONGEST_NUMBER && isPart(end)) end++
  return end - start === LONGEST_NUMBER || Number.isSafeInteger(Number(text.slice(start, end)))
}

/**
 * The indexes, in order, of the numbers that `JSON.parse` may round from a fraction to an integer. That takes sixteen
 * digits or a negative exponent. A regular expression for them would cost as much as the parsing.
 */
export const findDoubtfulNumbers = (text: string): Array<number> => {
  const found: Array<number> = []
  for (let at = text.indexOf("."); at >= 0; at = text.indexOf(".", at + 1)) {
    if (digitsAround(text, at) >= 16 && looksWhole(text, at)) found.push(at)
  }
  for (let at = text.indexOf("-"); at >= 0; at = text.indexOf("-", at + 1)) {
    if ((text[at - 1] === "e" || text[at - 1] === "E") && isDigit(text, at - 2) && looksWhole(text, at)) found.push(at)
  }
  return found.sort((left, right) => left - right)
}
