import type { JSX } from "preact"
import { useEffect } from "preact/hooks"
import { GraphView } from "./graph/GraphView.tsx"
import { Ending, Header } from "./Header.tsx"
import { Inputs } from "./Inputs.tsx"
import { Plots } from "./Plots.tsx"
import { StateBrowser } from "./state/StateBrowser.tsx"
import { Timers } from "./Timers.tsx"
import { isAtWork, useLive } from "./useLive.ts"

export const App = (): JSX.Element => {
  const { live, standing } = useLive()
  useEffect(() => {
    if (live !== undefined) document.title = `${live.pipeline} · ${standing} · Weir`
  }, [live?.pipeline, standing])

  return (
    <>
      <Header live={live} standing={standing} />
      <main>
        <Ending standing={standing} />
        {live && (
          <>
            <Timers timers={live.timers} isKnown={live.samples.length > 0 || live.phase !== "starting"} />
            <GraphView live={live} isMoving={isAtWork(standing)} />
            <Plots samples={live.samples} />
            <StateBrowser tables={live.tables} standing={standing} />
            <Inputs inputs={live.inputs} total={live.inputCount} />
          </>
        )}
      </main>
    </>
  )
}
