// Serves the RPCs over gRPC.
import * as grpc from "@grpc/grpc-js"
import { Yson } from "@weir/yson"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import { CompanionError } from "../CompanionError.ts"
import { addressOf } from "./address.ts"
import { CallError } from "./CallError.ts"
import * as Metrics from "./metrics.ts"
import type { Service } from "./service.ts"
import { shortened } from "./shortened.ts"
import { SERVICE, type TypeName, typeOf } from "./wire/schema.ts"

type Method = keyof Service

const TYPES: Record<Method, readonly [request: TypeName, reply: TypeName]> = {
  CompanionInfo: ["Empty", "CompanionInfoReply"],
  PutJob: ["PutJobRequest", "PutJobReply"],
  ProcessBatch: ["ProcessBatchRequest", "ProcessBatchReply"],
  RemoveJob: ["RemoveJobRequest", "RemoveJobReply"],
  ListJobs: ["ListJobsRequest", "ListJobsReply"],
  ResourceExecute: ["ResourceExecuteRequest", "ResourceExecuteReply"],
  GetJfr: ["Empty", "GetJfrReply"],
}

/** A worker sends a batch that is refused for its size again and again, so there is no limit below gRPC's own. */
const SERVER_OPTIONS: grpc.ServerOptions = {
  "grpc.max_receive_message_length": -1,
  "grpc.max_send_message_length": -1,
  "grpc.enable_channelz": 0,
  // HTTP/2's default window would cost a round trip for each 64 KB of a batch.
  "grpc-node.flow_control_window": 16 * 1024 ** 2,
}

/** gRPC clients drop trailers above 8 KB, and the text is in there twice, once percent-encoded. */
const MAX_TEXT_BYTES = 1200
const MAX_ATTRIBUTE_BYTES = 256

/** The worker shows the structured error in `yt-error-bin` in the job's status. */
const toStatus = ({ blame, message: whole, attributes = {} }: CallError): Partial<grpc.StatusObject> => {
  const message = shortened(whole, MAX_TEXT_BYTES)
  const items = Object.entries(attributes).map(([name, text]) => ({
    name,
    yson: Yson.toBinary(shortened(text, MAX_ATTRIBUTE_BYTES)),
  }))
  const metadata = new grpc.Metadata()
  metadata.set(
    "yt-error-bin",
    Buffer.from(typeOf("Error").encode({ code: 1, message, attributes: { items } }).finish()),
  )
  return { code: blame === "handler" ? grpc.status.INTERNAL : grpc.status.INVALID_ARGUMENT, details: message, metadata }
}

const answer = (
  service: Service,
  method: Method,
  bytes: Buffer,
  millisLeft: number,
): Effect.Effect<Buffer, CallError> => {
  const [requestType, replyType] = TYPES[method]
  const request = Effect.try({
    try: () => typeOf(requestType).decode(bytes),
    catch: (cause) => new CallError({ blame: "request", message: `The ${method} request does not parse: ${cause}` }),
  })
  return request.pipe(
    Effect.flatMap((decoded) => service[method](decoded as never, millisLeft)),
    Effect.map((reply) => typeOf(replyType).encode(reply).finish() as Buffer),
    Effect.catchDefect((defect) =>
      Effect.fail(
        new CallError({ blame: "handler", message: `${method} has failed: ${Cause.pretty(Cause.die(defect))}` }),
      ),
    ),
    Effect.tapError(({ message }) => Effect.logError(message)),
    Effect.onExit((exit) =>
      Metric.update(
        Metric.withAttributes(Metrics.calls, { method, outcome: exit._tag === "Success" ? "ok" : "error" }),
        1,
      ),
    ),
  )
}

const unchanged = (bytes: Buffer): Buffer => bytes

const bind = (server: grpc.Server, host: string, port: number): Effect.Effect<number, CompanionError> =>
  Effect.callback((resume) => {
    const address = addressOf(host, port)
    const fail = (cause: unknown): void =>
      resume(
        Effect.fail(new CompanionError({ message: `Cannot listen on ${address}: ${(cause as Error).message}`, cause })),
      )
    try {
      server.bindAsync(address, grpc.ServerCredentials.createInsecure(), (error, bound) =>
        error === null ? resume(Effect.succeed(bound)) : fail(error),
      )
    } catch (error) {
      fail(error)
    }
  })

/** Calls run with the services of the caller. Gives the port. */
export const listen: (
  service: Service,
  host: string,
  port: number,
) => Effect.Effect<number, CompanionError, Scope.Scope> = Effect.fnUntraced(function* (service, host, port) {
  const fork = yield* FiberSet.makeRuntime<never, Buffer, CallError>()
  const server = yield* Effect.acquireRelease(
    Effect.sync(() => new grpc.Server(SERVER_OPTIONS)),
    (made) => Effect.sync(() => made.forceShutdown()),
  )
  for (const method of Object.keys(TYPES) as Array<Method>) {
    const handle: grpc.handleUnaryCall<Buffer, Buffer> = (call, respond) => {
      // Nobody waits for the answer, and a job that such a call registered would never be removed.
      if (call.cancelled) return
      const fiber = fork(answer(service, method, call.request, Number(call.getDeadline()) - Date.now()))
      call.on("cancelled", () => fiber.interruptUnsafe())
      fiber.addObserver((exit) => {
        if (exit._tag === "Success") return respond(null, exit.value)
        const error = Cause.squash(exit.cause)
        respond(
          error instanceof CallError
            ? toStatus(error)
            : { code: grpc.status.UNAVAILABLE, details: "The call was interrupted." },
        )
      })
    }
    server.register(`/${SERVICE}/${method}`, handle, unchanged, unchanged, "unary")
  }
  return yield* bind(server, host, port)
})
