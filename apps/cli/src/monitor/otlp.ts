// Sends spans to an OpenTelemetry collector, as `--otlp` and the OTEL_ variables say.
import * as Cause from "effect/Cause"
import * as ConfigProvider from "effect/ConfigProvider"
import * as Effect from "effect/Effect"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as HttpClient from "effect/http/HttpClient"
import * as Layer from "effect/Layer"
import * as OtlpSerialization from "effect/observability/OtlpSerialization"
import * as OtlpTracer from "effect/observability/OtlpTracer"
import * as References from "effect/References"
import { CommandError } from "../CommandError.ts"

type Environment = Readonly<Record<string, string | undefined>>

const SERIALIZATIONS = new Map([
  ["http/protobuf", OtlpSerialization.layerProtobuf],
  ["http/json", OtlpSerialization.layerJson],
])

const refuse = (problem: string): Layer.Layer<never, CommandError> =>
  Layer.unwrap(Effect.fail(new CommandError({ message: `Cannot export spans: ${problem}`, exitCode: 2 })))

const innermost = (error: unknown): string =>
  error instanceof Error ? (error.cause ? innermost(error.cause) : error.message) : String(error)

/** Warns once when the collector begins to fail, in place of the exporter's own stack traces. */
const reportingClient = (origin: string): Layer.Layer<HttpClient.HttpClient> =>
  Layer.unwrap(
    Effect.gen(function* () {
      const client = yield* HttpClient.HttpClient
      const level = yield* References.MinimumLogLevel
      let wasFailing = false
      const note = (problem: string | undefined): Effect.Effect<void> => {
        const isNews = problem !== undefined && !wasFailing
        wasFailing = problem !== undefined
        const warning = Effect.logWarning(`Cannot export spans to ${origin}: ${problem}. The run goes on without them.`)
        if (!isNews) return Effect.void
        return warning.pipe(
          Effect.provideService(References.MinimumLogLevel, level),
          Effect.provideService(References.CurrentLogAnnotations, {}),
        )
      }
      const reporting = client.pipe(
        HttpClient.tap(({ status }) => note(status < 300 ? undefined : `it answers ${status}`)),
        HttpClient.tapError((error) => note(innermost(error))),
      )
      return Layer.merge(
        Layer.succeed(HttpClient.HttpClient, reporting),
        Layer.succeed(References.MinimumLogLevel, "Error"),
      )
    }),
  ).pipe(Layer.provide(FetchHttpClient.layer))

const exporter = (pipeline: string, env: Environment): Layer.Layer<never, CommandError> => {
  if (env.OTEL_SDK_DISABLED === "true" || !/\botlp\b/i.test(env.OTEL_TRACES_EXPORTER ?? "")) return Layer.empty
  // No message repeats the URL, which may hold a token.
  const url = URL.parse(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? env.OTEL_EXPORTER_OTLP_ENDPOINT ?? "")
  if (url === null || !/^https?:$/.test(url.protocol))
    return refuse("the collector's address must be a URL such as http://localhost:4318.")
  if (url.username !== "" || url.password !== "")
    return refuse("a password belongs in OTEL_EXPORTER_OTLP_HEADERS, not in the collector's URL.")
  const protocol = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? env.OTEL_EXPORTER_OTLP_PROTOCOL ?? "http/protobuf"
  const serialization = SERIALIZATIONS.get(protocol)
  if (serialization === undefined)
    return refuse(`OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json, not ${JSON.stringify(protocol)}.`)

  const isNamed = env.OTEL_SERVICE_NAME || /(^|,)\s*service\.name\s*=/.test(env.OTEL_RESOURCE_ATTRIBUTES ?? "")
  return OtlpTracer.layerFromConfig({ resource: { serviceName: isNamed ? undefined : pipeline } }).pipe(
    Layer.provide([
      serialization,
      reportingClient(url.origin),
      ConfigProvider.layer(ConfigProvider.fromEnvRecord(env)),
    ]),
    Layer.catchCause((cause) => refuse((Cause.squash(cause) as Error).message.replaceAll(/\s+/g, " "))),
  )
}

/** An unusable flag is an error. An unusable variable only gets a warning, since a whole cluster may share it. */
export const otlpLayer = (
  pipeline: string,
  flag: string | undefined,
  environment: Environment,
): Layer.Layer<never, CommandError> => {
  const given = Object.fromEntries(
    Object.entries(environment).filter(([name, value]) => name.startsWith("OTEL_") && value),
  )
  if (flag !== undefined) {
    const overridden = { OTEL_SDK_DISABLED: undefined, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: undefined }
    return exporter(pipeline, {
      ...given,
      ...overridden,
      OTEL_TRACES_EXPORTER: "otlp",
      OTEL_EXPORTER_OTLP_ENDPOINT: flag,
    })
  }
  return Layer.catchTag(exporter(pipeline, { OTEL_TRACES_EXPORTER: "otlp", ...given }), "CommandError", (error) =>
    Layer.effectDiscard(Effect.logWarning(error.message)),
  )
}
