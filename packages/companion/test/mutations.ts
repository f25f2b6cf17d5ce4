import fc from "fast-check"

/** Bytes that end or prolong a varint, open a YSON value, or are a type code. */
const TELLING = [0x00, 0x01, 0x02, 0x05, 0x10, 0x11, 0x12, 0x7f, 0x80, 0xff, ...Buffer.from("[{<#;")]

const edit = fc.record({
  // `fc.nat` would favour the start.
  at: fc.noBias(fc.nat()),
  kind: fc.constantFrom("overwrite", "overwrite", "overwrite", "insert", "remove", "cut"),
  bytes: fc.array(fc.oneof(fc.nat(255), fc.constantFrom(...TELLING)), { minLength: 1, maxLength: 2 }),
})

/** The given bytes, with one or two small edits. */
export const mutated = (valid: fc.Arbitrary<Uint8Array>): fc.Arbitrary<Buffer> =>
  fc.tuple(valid, fc.array(edit, { minLength: 1, maxLength: 2 })).map(([original, edits]) => {
    const result = [...original]
    for (const { at, kind, bytes } of edits) {
      const removed = kind === "insert" ? 0 : kind === "cut" ? Infinity : bytes.length
      result.splice(at % (result.length + 1), removed, ...(kind === "overwrite" || kind === "insert" ? bytes : []))
    }
    return Buffer.from(result)
  })
