/** The first item whose name an earlier item already has. */
export const firstRepeat = <A>(items: ReadonlyArray<A>, nameOf: (item: A) => string = String): A | undefined => {
  const names = items.map(nameOf)
  return items.find((_, index) => names.indexOf(names[index]!) !== index)
}
