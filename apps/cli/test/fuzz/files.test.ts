// The readers of files, with their dialects.
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { gzipSync } from "node:zlib"
import { Column } from "@weir/core"
import { FileSource } from "@weir/runtime"
import { Effect, References } from "effect"
import { it } from "vitest"
import { scratchFolder } from "../../../../test-support/files.ts"
import { fuzz, fuzzTimeout } from "../../../../test-support/fuzz.ts"

const schema = Column.toSchema({
  id: Column.String.required,
  n: Column.Uint64,
  x: Column.Double,
  ok: Column.Boolean,
  at: Column.UnixTime,
  any: Column.Yson,
})

const MAX_READS = 50_000

const readAll = (file: string, passesBadRows: boolean, rows: number) =>
  Effect.gen(function* () {
    const [partition] = yield* FileSource.make(file).open({
      schema,
      positions: new Map(),
      leaveOpen: false,
      passesBadRows,
    })
    let reason: string | undefined
    for (let reads = 0; reads < MAX_READS; reads++) {
      const chunk = yield* partition.read({ rows, bytes: Infinity })
      reason ??= chunk.badRows?.[0]?.reason
      if (chunk.status === "end") return reason
    }
    return yield* Effect.die("the reader never ends")
  }).pipe(
    Effect.catchTag("InputError", (error) => Effect.succeed(error.message)),
    Effect.scoped,
    Effect.provideService(References.MinimumLogLevel, "None"),
    Effect.runPromise,
  )

const survives = (name: string, extensions: Array<string>, texts: Array<string>) =>
  it(
    `${name} survives fuzzing`,
    () => {
      const folder = scratchFolder()
      return fuzz({
        samples: [...texts, Buffer.from(`\uFEFF${texts[0]}`, "utf16le")],
        quickRuns: 500,
        run: (input, random) => {
          const zipped = random(10) === 0
          const file = join(folder, `in.${extensions[random(extensions.length)]}${zipped ? ".gz" : ""}`)
          writeFileSync(file, zipped ? gzipSync(input) : input)
          return readAll(file, random(2) === 0, 1 + random(50))
        },
      })
    },
    fuzzTimeout,
  )

survives(
  "JSON Lines",
  ["jsonl"],
  [
    String.raw`{"id":"a\u00e9\n","n":18446744073709551615,"x":-1.5e3,"ok":true,"at":1714215000,"any":{"k":[1,null]}}` +
      "\n",
    '{"id":"a","n":1}\n{"id":"b","n":2}\r\n\n{ "n": "3", "id": "c", "more": [] }',
  ],
)

survives(
  "CSV and TSV",
  ["csv", "csv", "tsv"],
  [
    'id,n,x,ok,at,any\n"a ""b""\nc",18446744073709551615,-1.5e3,true,1714215000,"{k=[1;#]}"\n\'=1,,,,,\n',
    "Report\r\n\r\n ID ;X;At;OK\r\na;1.234,5;27.04.2024 10:50;yes\r\n",
    "id\tn\tat\na\\tb\t1\t2024-04-27T10:50:00Z\n",
  ],
)
