import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import type * as Esbuild from "esbuild"
import type { Compilation } from "./rules.ts"

const IDLE_MILLIS = 1000

const esbuild = (): typeof Esbuild => createRequire(import.meta.url)("esbuild") as typeof Esbuild

let running = 0
let idle: NodeJS.Timeout | undefined

/** esbuild's process would keep its memory for as long as the pipeline runs. It starts again if it is needed. */
const stopWhenIdle = (): void => {
  clearTimeout(idle)
  idle = setTimeout(() => running === 0 && void esbuild().stop(), IDLE_MILLIS).unref()
}

export const compile = async (options: Compilation): Promise<string> => {
  running++
  try {
    return (await esbuild().transform(readFileSync(options.sourcefile, "utf8"), options)).code
  } finally {
    running--
    stopWhenIdle()
  }
}

export const compileSync = (options: Compilation): string => {
  stopWhenIdle()
  return esbuild().transformSync(readFileSync(options.sourcefile, "utf8"), options).code
}
