// Starts a companion program and calls it, as a worker does.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import * as grpc from "@grpc/grpc-js"
import { expect, onTestFinished } from "vitest"
import { SERVICE, typeOf } from "../../src/internal/wire/schema.ts"

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 20 })

export const occupyPort = async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  onTestFinished(() => void server.close())
  return { port: (server.address() as AddressInfo).port, release: () => once(server.close(), "close") }
}

/** A process that has ended, but that nobody has waited for, is not alive. */
export const isAlive = (pid: number): boolean => {
  try {
    process.kill(pid, 0)
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"))
  } catch {
    return false
  }
}

export const spawnCompanion = ([program, ...args]: Array<string>, config: string, { cwd, env }: any = {}) => {
  const child = spawn(program, args, { cwd, env: { YT_FLOW_COMPANION_CONFIG: config, ...env } })
  onTestFinished(() => void child.kill("SIGKILL"))
  let log = ""
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (log += text))
  return {
    child,
    log: () => log,
    ended: once(child, "close").then(([code]) => ({ code, log })),
    port: async (): Promise<number> => {
      await eventually(() => log.includes("Serving on") || child.exitCode !== null).toBe(true)
      expect(log).toContain("Serving on")
      return Number(/Serving on \S+:(\d+)/.exec(log)![1])
    },
  }
}

const ID = { low: 1, high: 2 }

/** Each call has a connection of its own, and so may reach another process. */
export const call = (port: number, method: "ListJobs" | "ProcessBatch", request = {}): Promise<any> =>
  new Promise((resolve, reject) => {
    const options = { "grpc.use_local_subchannel_pool": 1, "grpc.enable_http_proxy": 0 }
    const client = new grpc.Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure(), options)
    client.makeUnaryRequest(
      `/${SERVICE}/${method}`,
      (value) => Buffer.from(typeOf(`${method}Request`).encode(value).finish()),
      (bytes) => typeOf(`${method}Reply`).decode(bytes),
      { requestId: ID, jobId: ID, ...request },
      (error, reply) => {
        client.close()
        if (error) reject(error)
        else resolve(reply)
      },
    )
  })

/** The processes that answer this many calls. */
export const servingPids = async (port: number, calls: number): Promise<Array<number>> => {
  const pids = new Set<number>()
  for (let count = 0; count < calls; count++) pids.add(Number((await call(port, "ListJobs")).processId))
  return [...pids]
}

/** A row of short strings, unsigned numbers below 128, and nulls. */
export const row = (...cells: Array<string | number | null>): Buffer =>
  Buffer.from([
    0,
    cells.length,
    ...cells.flatMap((cell, id) =>
      cell === null ? [id, 2] : typeof cell === "number" ? [id, 4, cell] : [id, 16, cell.length, ...Buffer.from(cell)],
    ),
  ])

export const keyed = (key: Buffer, payload: Buffer, eventTime = 1) => ({
  key,
  message: { id: Buffer.from("m"), systemTime: 1, eventTime, streamNumber: 0, payload },
})
