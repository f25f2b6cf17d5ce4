/** Lets one waiter sleep until there is news. */
export class Signal {
  #wake: (() => void) | undefined

  wait(mostMillis: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, mostMillis)
      this.#wake = () => {
        clearTimeout(timer)
        resolve()
      }
    })
  }

  notify(): void {
    this.#wake?.()
    this.#wake = undefined
  }
}
