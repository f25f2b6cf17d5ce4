import type { JSX } from "preact"
import type { Live } from "../protocol.ts"
import { count } from "./format.ts"
import type { RunState } from "./useLive.ts"

const WORDS: Record<RunState, { readonly label: string; readonly ending?: string }> = {
  starting: { label: "Starting" },
  running: { label: "Running" },
  complete: { label: "Complete", ending: "The run has ended: its input is complete." },
  open: { label: "Left open", ending: "The run has ended, and is left open for more input." },
  stopped: { label: "Stopped", ending: "The run has ended: it was stopped, with all work committed." },
  failed: { label: "Failed", ending: "The run has ended with an error, which its log explains." },
  lost: { label: "No contact", ending: "The run does not answer: it has ended, or cannot be reached." },
}

const TOTALS = [
  ["rowsRead", "Rows read"],
  ["commits", "Commits"],
  ["timersFired", "Timers fired"],
  ["lateMessages", "Late"],
  ["deadLettered", "Dead letters"],
] as const

export const Header = ({ live, runState }: { live: Live | undefined; runState: RunState }): JSX.Element => (
  <header>
    <div class="identity">
      <img src="icon.svg" alt="Weir" width="36" height="36" />
      <div>
        <h1>{live?.pipeline ?? "Weir"}</h1>
        <p class="muted" title={live?.store ?? ""}>
          {live?.store?.replace(/^\/.*\//, "")}
        </p>
      </div>
      <span class={`pill ${runState}`}>{WORDS[runState].label}</span>
    </div>
    {live && (
      <dl class="totals">
        {TOTALS.map(([name, label]) => (
          <div key={name}>
            <dt>{label}</dt>
            <dd>{count(live.totals[name])}</dd>
          </div>
        ))}
      </dl>
    )}
  </header>
)

/** The region is always there, or a screen reader would not announce what appears in it. */
export const Ending = ({ runState }: { runState: RunState }): JSX.Element => (
  <div role="status" aria-label="How the run ended" class="ending">
    {WORDS[runState].ending && (
      <p class={runState}>
        <strong>{WORDS[runState].ending}</strong> These are its last figures.
      </p>
    )}
  </div>
)
