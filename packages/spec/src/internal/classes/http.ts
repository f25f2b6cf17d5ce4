// The parameters of the HTTP sink.
import * as Duration from "effect/Duration"
import { between, double, duration, flag, integer, text, where } from "../model/scalars.ts"
import { expected, type Note, record, struct, withRules } from "../model/shape.ts"
import { quote } from "../wording.ts"
import { type KnownClass, named } from "./class.ts"

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/

const SET_BY_SINK = new Set([
  "connection",
  "content-length",
  "host",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
])

const checkHeaders = (headers: Readonly<Record<string, string>>, idempotencyHeader: string, note: Note): void => {
  const seen = new Set<string>()
  for (const [name, value] of Object.entries(headers)) {
    const refuse = (reason: string): void => note("headers", `The header ${quote(name)} ${reason}`)
    const folded = name.toLowerCase()
    if (!TOKEN.test(name)) refuse("is not an HTTP token. Use letters, digits and dashes.")
    else if (SET_BY_SINK.has(folded) || folded === idempotencyHeader.toLowerCase())
      refuse("is set by the sink. Remove it.")
    else if (seen.has(folded)) refuse("occurs twice, ignoring case. Keep one.")
    if (/[\r\n]/.test(value)) refuse("has a line break in its value. Remove it.")
    seen.add(folded)
  }
}

const ASCENDING = [
  ["attempt_timeout", "request_timeout"],
  ["retry_minimum_delay", "retry_initial_delay"],
  ["retry_initial_delay", "retry_maximum_delay"],
] as const

export const httpSink: KnownClass = {
  parameters: withRules(
    struct({
      url: expected(where(text(), "an http or https URL with a host", (url) => /^https?:\/\/[^/?#:\s]/i.test(url))),
      payload_column: expected(text()),
      headers: record(text()),
      idempotency_header: where(
        text("Idempotency-Key"),
        'a header name that the sink does not set itself, or ""',
        (name) => name === "" || (TOKEN.test(name) && !SET_BY_SINK.has(name.toLowerCase())),
      ),
      keep_alive: flag(),
      max_redirect_count: integer(),
      max_idle_connections: integer(),
      ...named("at_most_once_strategy"),
    }),
    (parameters, note) => checkHeaders(parameters.headers, parameters.idempotency_header, note),
  ),
  dynamic: withRules(
    struct({
      attempt_timeout: duration("10 seconds"),
      request_timeout: duration("1 minute"),
      retry_minimum_delay: duration("100 millis"),
      retry_initial_delay: duration("1 second"),
      retry_maximum_delay: duration("30 seconds"),
      retry_multiplier: between(1.01, 100, double(2)),
      retry_jitter_ratio: between(0, 1, double(0.2)),
      max_attempt_count: between(1, 100, integer(5)),
      ...named("at_most_once_strategy"),
    }),
    (parameters, note) => {
      const show = (field: (typeof ASCENDING)[number][number]): string =>
        `${quote(field)} (${Duration.format(parameters[field])})`
      for (const [shorter, longer] of ASCENDING) {
        if (Duration.isGreaterThan(parameters[shorter], parameters[longer])) {
          note(shorter, `${show(shorter)} must not exceed ${show(longer)}.`)
        }
      }
    },
  ),
}
