// Loopback ports, for a server that another process runs. The companion's tests use these too.
import { once } from "node:events"
import { type AddressInfo, connect, createServer } from "node:net"

export const LOOPBACK = "127.0.0.1"

export const freePort = async (): Promise<number> => {
  const server = createServer().listen(0, LOOPBACK)
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await once(server.close(), "close")
  return port
}

export const isListening = (port: number): Promise<boolean> =>
  new Promise((resolve) => {
    const socket = connect(port, LOOPBACK, () => resolve(Boolean(socket.destroy())))
    socket.on("error", () => resolve(false))
  })
