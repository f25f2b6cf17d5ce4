/** Lets one waiter sleep until it is notified. */
export class Signal {
  #wake: (() => void) | undefined

  wait(maxMillis: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, maxMillis)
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
