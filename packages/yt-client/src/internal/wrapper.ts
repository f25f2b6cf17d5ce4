// The wrapper speaks JSON, which rounds integers and garbles bytes. Its options for one call let YSON pass through it.
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { Buffer } from "node:buffer"
import { type Command, type Execute, toDictionary } from "./driver.ts"
import type { Failure } from "./errors.ts"
import { FORMAT_HEADERS, MAX_HEADER_CHARACTERS } from "./http/requests.ts"
import { parseErrorTree } from "./json.ts"
import { defaultRetry, withRetries } from "./retry.ts"

/** The part of what `require("@ytsaurus/javascript-wrapper")()` gives that is used. */
export interface Instance {
  readonly v4: Readonly<Record<string, (request: never) => Promise<unknown>>>
  readonly setup: { readonly getOption: (localSetup: undefined, name: string) => unknown }
}

/** What is used of axios's error. The rest holds the token, and is not kept. */
interface RawError {
  readonly message?: string
  readonly code?: string
  readonly response?: { readonly status: number; readonly headers: Record<string, string>; readonly data?: unknown }
}

const METHODS: Readonly<Record<string, string>> = {
  alter_table: "alterTable",
  mount_table: "mountTable",
  unmount_table: "unmountTable",
}
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "EHOSTUNREACH", "ENETUNREACH"]

const toFailure = (proxy: string | undefined, { message, code = "", response }: RawError): Failure => {
  if (response === undefined) {
    return { stage: NEVER_CONNECTED.includes(code) ? "unsent" : "lost", proxy, text: message || code }
  }
  const { status, headers, data } = response
  const tree = parseErrorTree(headers["x-yt-error"] ?? String(data))
  return {
    stage: "answered",
    proxy,
    status,
    tree,
    text: `HTTP status ${status}`,
    requestId: headers["x-yt-request-id"],
  }
}

const toCall = (instance: Instance, { parameters, value, safety }: Command): object => {
  const dictionary = toDictionary(parameters)
  const text = Yson.toText(dictionary)
  const inBody = safety === "mutation" && value === undefined && text.length > MAX_HEADER_CHARACTERS
  const body = inBody ? dictionary : value
  return {
    parameters: {},
    data: body === undefined ? undefined : Buffer.from(Yson.toBinary(body)),
    setup: {
      useEncodedParameters: false,
      dataType: "arraybuffer",
      requestHeaders: { ...(instance.setup.getOption(undefined, "requestHeaders") as object), ...FORMAT_HEADERS },
      // The wrapper calls this both for the body and for the parameters.
      JSONSerializer: {
        stringify: (given: unknown) => (Buffer.isBuffer(given) ? given : inBody ? "{}" : text),
        parse: (reply: string) => reply,
      },
      transformResponse: ({ parsedData }: { parsedData: unknown }) => parsedData,
      transformError: ({ rawError }: { rawError: RawError }) => Promise.reject(rawError),
    },
  }
}

const attempt = (instance: Instance, command: Command): Effect.Effect<Yson.Value, Failure> =>
  Effect.callback((resume) => {
    const proxy = instance.setup.getOption(undefined, "proxy") as string | undefined
    const read = (body: unknown): Effect.Effect<Yson.Value, Failure> =>
      (body as Uint8Array).length === 0
        ? Effect.succeed(null)
        : Effect.fromResult(
            Result.mapError(Yson.parse(body as Uint8Array), ({ message }): Failure => ({
              stage: "lost",
              reason: "Failed",
              proxy,
              text: `the reply is not YSON: ${message}`,
            })),
          )
    let source: { readonly cancel: () => void } | undefined
    try {
      const call = { ...toCall(instance, command), cancellation: (given: typeof source) => (source = given) }
      instance.v4[METHODS[command.name] ?? command.name](call as never).then(
        (body) => resume(read(body)),
        (error: RawError) => resume(Effect.fail(toFailure(proxy, error))),
      )
    } catch (error) {
      resume(Effect.fail({ stage: "unsent", reason: "Invalid", proxy, text: (error as Error).message }))
    }
    return Effect.sync(() => source?.cancel())
  })

export const wrapperExecute =
  (instance: Instance): Execute =>
  (command) =>
    withRetries(defaultRetry, command, (each) => attempt(instance, each))
