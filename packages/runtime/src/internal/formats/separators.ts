// Numbers with a decimal comma, or with their digits in groups.
import { quote } from "./columns.ts"
import { refuse } from "./Format.ts"
import type { DecoderSettings } from "./DecoderSettings.ts"

/** `either` takes whichever mark the number itself shows. Without one it is a point, but `1,234` is in doubt. */
export type Mark = DecoderSettings["decimal"] | "either"

const pattern = (mark: string, separator: string): RegExp =>
  new RegExp(
    String.raw`^([+-]?)(\d*|[1-9]\d{0,2}([${separator}'’\s])\d{3}(?:\3\d{3})*)(?:[${mark}](\d*))?([eE][+-]?\d+)?$`,
  )

const WITH_POINT = pattern(".", ",")
const WITH_COMMA = pattern(",", ".")

const LONGEST_NUMBER = 1000

const plainBy = (form: RegExp, text: string): string | undefined => {
  const match = form.exec(text)
  if (match === null) return undefined
  const [, sign, whole, , fraction, exponent = ""] = match
  return `${sign}${whole.replace(/\D/g, "")}${fraction === undefined ? "" : `.${fraction}`}${exponent}`
}

/** The number with a decimal point and no groups. What is no number comes back trimmed, for the caller to refuse. */
export const plainNumber = (field: string, mark: Mark): string => {
  if (field.length > LONGEST_NUMBER) return field.trim()
  const text = field.trim().replace(/^\u2212/, "-")
  const [point, comma] = [plainBy(WITH_POINT, text), plainBy(WITH_COMMA, text)]
  if (point === comma) return point ?? text
  if (point !== undefined && comma !== undefined) {
    if (mark === "either" || (mark === undefined && text.includes(","))) {
      refuse(
        `${quote(text)} is ambiguous: give the \`decimal: "point"\` option if it means ${point}, or the \`decimal: "comma"\` option for ${comma}`,
      )
    }
    return mark === "comma" ? comma : point
  }
  if (point !== undefined) {
    return mark === "comma"
      ? refuse(`${quote(text)} has a decimal point, but the \`decimal\` option says comma`)
      : point
  }
  // Were this let through, the `1.234` of the same file would pass for a fraction.
  return mark === "comma" || mark === "either"
    ? comma!
    : refuse(
        `${quote(text)} is not written with a decimal point. If the file has decimal commas, give the \`decimal: "comma"\` option`,
      )
}
