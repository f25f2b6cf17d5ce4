// Stands between a store and its server, on loopback, and spoils the connections. It reads them, so they have no TLS.
import { connect, createServer, type Socket } from "node:net"
import { onTestFinished } from "vitest"
import { withParts } from "./support.ts"

export interface Link {
  readonly client: Socket
  readonly server: Socket
}

/** Takes over a chunk that the client has sent, and its link. */
type Fault = (link: Link, chunk: Buffer) => void

export const COMMIT = "COMMIT\0"

/** The server commits, and the client's connection breaks in place of the reply. */
export const loseReply: Fault = ({ client, server }, chunk) => {
  server.unpipe(client)
  server.once("data", () => [client, server].forEach((socket) => socket.destroy())).resume()
  server.write(chunk)
}

export const startProxy = async (url: string) => {
  const sockets: Array<Socket> = []
  let armed: { texts: Array<string>; fault: Fault; struck: (held: Link & { chunk: Buffer }) => void } | undefined
  let isSilent = false
  const listener = createServer((client) => {
    if (isSilent) return void sockets.push(client.on("error", () => {}))
    const server = connect(Number(new URL(url).port), "127.0.0.1")
    for (const socket of [client, server]) sockets.push(socket.on("error", () => {}).setNoDelay())
    server.pipe(client)
    let isCut = false
    client.on("close", () => isCut || server.destroy())
    client.on("data", (chunk) => {
      if (isCut || isSilent) return
      while (armed?.texts.length && chunk.includes(armed.texts[0])) armed.texts.shift()
      if (armed === undefined || armed.texts.length > 0) return void server.write(chunk)
      const { fault, struck } = armed
      ;[armed, isCut] = [undefined, true]
      fault({ client, server }, chunk)
      struck({ client, server, chunk })
    })
  })
  await new Promise<void>((resolve) => listener.listen(0, "127.0.0.1", resolve))
  onTestFinished(() => {
    listener.close()
    for (const socket of sockets) socket.destroy()
  })
  return {
    url: withParts(url, { port: String(listener.address().port), search: "sslmode=disable" }),
    /** From now on nothing reaches the server, and no connection closes. */
    silence: () => void (isSilent = true),
    /** Once clients have sent these texts in turn, the last one's chunk goes to `fault`, and no more of its link passes. */
    after: (texts: Array<string>, fault: Fault) =>
      new Promise<Link & { chunk: Buffer }>((struck) => (armed = { texts: [...texts], fault, struck })),
  }
}
