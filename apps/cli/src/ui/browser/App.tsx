import type { JSX } from "preact"
import { useEffect } from "preact/hooks"
import { GraphView } from "./graph/GraphView.tsx"
import { Ending, Header } from "./Header.tsx"
import { Inputs } from "./Inputs.tsx"
import { Plots } from "./Plots.tsx"
import { StateBrowser } from "./state/StateBrowser.tsx"
import { Timers } from "./Timers.tsx"
import { isActive, useLive } from "./useLive.ts"

export const App = (): JSX.Element => {
  const { live, runState } = useLive()
  useEffect(() => {
    if (live !== undefined) document.title = `${live.pipeline} · ${runState} · Weir`
  }, [live?.pipeline, runState])

  return (
    <>
      <Header live={live} runState={runState} />
      <main>
        <Ending runState={runState} />
        {live && (
          <>
            <Timers timers={live.timers} isKnown={live.samples.length > 0 || live.phase !== "starting"} />
            <GraphView live={live} isMoving={isActive(runState)} />
            <Plots samples={live.samples} />
            <StateBrowser tables={live.tables} runState={runState} />
            <Inputs inputs={live.inputs} total={live.inputCount} />
          </>
        )}
      </main>
    </>
  )
}
