import { fileURLToPath } from "node:url"

const from =
  (base: string) =>
  (path: string): string =>
    fileURLToPath(new URL(base + path, import.meta.url))

export const inBench: (path: string) => string = from("../")
export const inRepository: (path: string) => string = from("../../../")
