/** What Weir refuses as too large. The sizes are those of YTsaurus, so that what runs here also runs there. */

/** Of a string, `any` or composite value. */
export const valueBytes: number = 16 * 1024 ** 2

/** Of all strings in a key. */
export const keyBytes: number = 16 * 1024

/** For each input of a handler's call. */
export const outputsPerInput = 1_000_000

/** For each input of a handler's call. */
export const timersPerInput = 100_000
