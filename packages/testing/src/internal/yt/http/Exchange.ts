import type { ServerResponse } from "node:http"
import type { Reply } from "../commands/Command.ts"
import { Code, Refusal } from "../errors.ts"
import type { Hit } from "../Faults.ts"
import type { Format } from "./formats.ts"
import { asRefusal, sendError, sendReply } from "./response.ts"

/** A request that has been read, and is ready to run. */
export interface Exchange {
  readonly response: ServerResponse
  readonly command: string
  readonly formats: { readonly output: Format; readonly header: Format }
  readonly givesRows: boolean
  /** Runs the command's first phase, if it has two, and returns the remaining work. */
  readonly begin: () => () => Reply
  readonly restartProxy: () => void
}

const answer = ({ response, command, formats, begin }: Exchange): void => {
  try {
    sendReply(response, formats, begin()())
  } catch (error) {
    sendError(response, command, asRefusal(error))
  }
}

/** Runs a step whose outcome is never sent to a client. */
const ignoringErrors = <A>(step: (() => A) | undefined): A | undefined => {
  try {
    return step?.()
  } catch (error) {
    if (asRefusal(error).status === 500) throw error
    return undefined
  }
}

export const complete = (exchange: Exchange, hit: Hit | undefined): void => {
  if (hit === undefined) return answer(exchange)
  const { response, command, begin } = exchange
  const { fault, hold } = hit
  if (fault.kind === "replyLost" || ("applied" in fault && fault.applied)) ignoringErrors(ignoringErrors(begin))
  switch (fault.kind) {
    case "replyLost":
    case "requestLost":
      return void response.destroy()
    case "straggler": {
      const rest = ignoringErrors(begin)
      hold(() => ignoringErrors(rest))
      return void response.destroy()
    }
    case "stall":
      return hold(() => answer(exchange))
    case "restart":
      return exchange.restartProxy()
    case "error":
      return sendError(response, command, new Refusal(fault.code, fault.message ?? "An injected error"))
    case "status": {
      const [code, message] =
        fault.status === 429
          ? [Code.requestQueueLimit, "The request rate limit is exceeded"]
          : [Code.unavailable, "The proxy is unavailable"]
      return sendError(response, command, new Refusal(code, message, fault.status))
    }
    case "trailerError": {
      const refusal = new Refusal(fault.code ?? Code.unavailable, "An injected error after the output began")
      // A document is buffered, so its errors always come before it.
      if (!exchange.givesRows) return sendError(response, command, refusal)
      const reply = begin()()
      const rows = reply.rows!.slice(0, fault.afterRows ?? 1)
      return sendReply(response, exchange.formats, { ...reply, rows }, { command, refusal })
    }
  }
}
