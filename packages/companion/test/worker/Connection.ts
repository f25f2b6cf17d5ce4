import { randomBytes } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import * as grpc from "@grpc/grpc-js"
import { decode, encode, type Proto, rule } from "./protocol.ts"

export type Method =
  | "CompanionInfo"
  | "PutJob"
  | "ProcessBatch"
  | "RemoveJob"
  | "ListJobs"
  | "ResourceExecute"
  | "GetJfr"

export const newGuid = (): Proto => ({
  first: randomBytes(8).readBigUInt64LE(),
  second: randomBytes(8).readBigUInt64LE(),
})

const CHANNEL: grpc.ChannelOptions = {
  "grpc.max_receive_message_length": -1,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.enable_http_proxy": 0,
  "grpc.initial_reconnect_backoff_ms": 20,
  "grpc.max_reconnect_backoff_ms": 100,
}

const unchanged = (bytes: Buffer): Buffer => bytes

/** A worker's channel to a companion on this machine. */
export class Connection {
  /** How many times a call is made before its gRPC error stands. */
  attempts = 1
  retries = 0
  /** The deadline of one attempt. */
  timeoutMillis = Infinity
  readonly #port: () => number
  #open: { readonly port: number; readonly client: grpc.Client } | undefined

  constructor(port: () => number) {
    this.#port = port
  }

  /** One attempt. */
  send(method: Method, request: Buffer, signal?: AbortSignal): Promise<Buffer> {
    const port = this.#port()
    if (this.#open?.port !== port) {
      this.close()
      this.#open = { port, client: new grpc.Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure(), CHANNEL) }
    }
    const { client } = this.#open
    const path = `/NYT.NFlow.NProto.NCompanion.CompanionService/${method}`
    const metadata = new grpc.Metadata()
    metadata.set("yt-user", "root")
    return new Promise((resolve, reject) => {
      const call = client.makeUnaryRequest(
        path,
        unchanged,
        unchanged,
        request,
        metadata,
        { deadline: Date.now() + this.timeoutMillis },
        (error, reply) => (error ? reject(error) : resolve(reply!)),
      )
      signal?.addEventListener("abort", () => call.cancel())
    })
  }

  /** A retry sends the same bytes, and so the same request id. */
  async call(method: Method, request: Proto = {}): Promise<Proto> {
    const reply = decode(`Rsp${method}`, await this.#retrying(method, encode(`Req${method}`, request)))
    for (const id of ["request_id", "job_id"]) {
      const [sent, echo] = [request[id], reply[id]]
      rule(sent?.first === echo?.first && sent?.second === echo?.second, `the ${id} is not the request's`)
    }
    return reply
  }

  close(): void {
    this.#open?.client.close()
    this.#open = undefined
  }

  async #retrying(method: Method, request: Buffer): Promise<Buffer> {
    for (let attempt = 1; attempt < this.attempts; attempt++, this.retries++) {
      try {
        return await this.send(method, request)
      } catch {
        await sleep(25)
      }
    }
    return this.send(method, request)
  }
}
