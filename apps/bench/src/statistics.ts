export const median = (values: ReadonlyArray<number>): number => {
  const sorted = values.toSorted((left, right) => left - right)
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2
}

/** The least value that `share` of the values do not pass. It sorts them in place. */
export const percentile = (values: Float64Array, share: number): number =>
  values.sort()[Math.ceil(share * values.length) - 1]

export const geometricMean = (values: ReadonlyArray<number>): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length)
