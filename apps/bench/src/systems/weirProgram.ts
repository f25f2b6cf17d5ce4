import type { ProgramArguments } from "../measurements/programRun.ts"
import { inBench } from "../paths.ts"
import type { System } from "./System.ts"
import { weir } from "./weir.ts"

export const weirProgram: System = {
  name: "weir-program",
  settings: "As `weir`, but a Node program with no V8 flags calls `Engine.run`",
  install: weir.install,
  prepare: async ({ input, stateFolder, outputFolder }) => {
    const args: ProgramArguments = [input.folder, stateFolder, outputFolder]
    return [process.execPath, inBench("dist/measurements/programRun.js"), ...args]
  },
}
