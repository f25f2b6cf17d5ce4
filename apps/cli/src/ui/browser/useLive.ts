import { useEffect, useState } from "preact/hooks"
import type { Live, Phase } from "../protocol.ts"

/** `lost`: the process has gone without saying how it ended. */
export type RunState = Phase | "lost"

const RETRY_MILLIS = 2000

export const isActive = (runState: RunState): boolean => runState === "starting" || runState === "running"

/** Follows the run. It keeps trying after the end, so the page picks up the next run at the same address. */
export const useLive = (): { readonly live: Live | undefined; readonly runState: RunState } => {
  const [live, setLive] = useState<Live>()
  const [isLost, setLost] = useState(false)
  const [attempt, setAttempt] = useState(0)

  useEffect(() => {
    const events = new EventSource("api/live")
    let retry: number | undefined
    events.addEventListener("message", ({ data }: MessageEvent<string>) => {
      setLive(JSON.parse(data) as Live)
      setLost(false)
    })
    // A browser would retry by itself, but not after a proxy's error page.
    events.addEventListener("error", () => {
      events.close()
      setLost(true)
      retry = setTimeout(() => setAttempt(attempt + 1), RETRY_MILLIS)
    })
    return () => {
      events.close()
      clearTimeout(retry)
    }
  }, [attempt])

  const phase = live?.phase ?? "starting"
  return { live, runState: isLost && isActive(phase) ? "lost" : phase }
}
