// Puts Effect's logs among the command's messages.
import { inspect } from "node:util"
import * as Cause from "effect/Cause"
import * as Logger from "effect/Logger"
import * as References from "effect/References"
import { logsJson, sayNow } from "../terminal.ts"
import { withFlags } from "./flags.ts"
import { writeRecord } from "./jsonLog.ts"

const asText = (value: unknown): string => (typeof value === "string" ? value : inspect(value))

const textLogger: Logger.Logger<unknown, void> = Logger.make(({ cause, fiber, logLevel, message }) => {
  const annotations = Object.entries(fiber.getRef(References.CurrentLogAnnotations))
  const text = [
    ...(Array.isArray(message) ? message : [message]).map(asText),
    ...annotations.map(([name, value]) => `${name}=${asText(value)}`),
    ...(cause.reasons.length > 0 ? [Cause.pretty(cause)] : []),
  ].join(" ")
  const label = logLevel === "Warn" ? "warning: " : logLevel === "Error" || logLevel === "Fatal" ? "error: " : ""
  sayNow(text.includes(label) ? text : label + text)
})

export const logger: Logger.Logger<unknown, void> = logsJson
  ? Logger.map(Logger.formatStructured, (record) =>
      writeRecord({
        ...record,
        message: typeof record.message === "string" ? withFlags(record.message) : record.message,
      }),
    )
  : textLogger
