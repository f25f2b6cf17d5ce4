// Puts all that `--help` needs into one file. Loading the parser as some 200 modules takes three times as long.
import { build } from "esbuild"

await build({
  entryPoints: ["dist/main.js"],
  outfile: "dist/help.js",
  bundle: true,
  minify: true,
  platform: "node",
  format: "esm",
  external: ["./dist/commands/*"],
  logLevel: "warning",
})
