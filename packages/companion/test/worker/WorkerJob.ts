import { Parameters } from "@weir/core"
import { Yson } from "@weir/yson"
import { type Connection, newGuid } from "./Connection.ts"
import { dynamicSpec } from "./JobSpec.ts"
import { type Proto, rule, Status } from "./protocol.ts"
import { type Outcome, readReply } from "./reply.ts"
import { type Batch, batchRequest, jobStreams, type Shape } from "./request.ts"

const MAX_SENDS = 3

/** One job, from the side of a Flow worker. */
export class WorkerJob {
  readonly id = newGuid()
  readonly connection: Connection
  readonly computationId: string
  readonly shape: Shape
  dynamicParameters: Yson.Dictionary = new Map()
  /** Whether each reply is taken as lost once, so that its request is sent again. */
  losesReplies = false
  /** How many times a healing status has made it send a batch again. */
  resends = 0

  constructor(connection: Connection, computationId: string, shape: Shape) {
    this.connection = connection
    this.computationId = computationId
    this.shape = shape
  }

  get info(): Proto {
    const { shape, dynamicParameters } = this
    return { spec: shape.spec.bytes, dynamic_spec: dynamicSpec(dynamicParameters), streams: jobStreams(shape) }
  }

  /** With a new request id. */
  get ids(): Proto {
    return { request_id: newGuid(), job_id: this.id, computation_id: this.computationId }
  }

  async start(): Promise<void> {
    const { payload } = await this.connection.call("CompanionInfo")
    const described = (Parameters.toPlain(Yson.parseUnsafe(payload)) as Proto).computations[this.computationId]
    rule(described?.computation_id === this.computationId, `the companion has no computation ${this.computationId}`)
    const formats = described.supported_state_formats ?? ["simple_row"]
    for (const table of Object.values(this.shape.tables)) {
      rule(formats.includes(typeof table === "string" ? "proto" : "simple_row"), "a state's format is not supported")
    }
    await this.put()
  }

  async put(): Promise<void> {
    const { status } = await this.connection.call("PutJob", { ...this.ids, job_info: this.info })
    rule(status === Status.ok, `PutJob has the status ${status}`)
  }

  async process(batch: Batch): Promise<Outcome> {
    const body = batchRequest(this.shape, batch)
    for (let sends = 1; ; sends++, this.resends++) {
      const request = { ...body, ...this.ids, job_info: sends > 1 ? this.info : undefined }
      if (this.losesReplies) await this.connection.call("ProcessBatch", request)
      const { status, data } = await this.connection.call("ProcessBatch", request)
      if (status === Status.ok) return readReply(this.shape, batch, request, data)
      const heals = status === Status.jobNotFound || status === Status.resourceNotInitialized
      rule(heals && sends < MAX_SENDS, `ProcessBatch has the status ${status}`)
    }
  }

  async remove(): Promise<void> {
    const { status } = await this.connection.call("RemoveJob", this.ids)
    rule(status === Status.ok, `RemoveJob has the status ${status}`)
  }
}
