/** Where the clock of a test or a simulation begins: 2050, since no watermark passes the clock. */
export const START_MILLIS = 2_524_608_000_000
