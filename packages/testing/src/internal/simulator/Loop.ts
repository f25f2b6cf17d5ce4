// Runs fibers in virtual time: when none can go on, the clock jumps to the end of the next sleep.
import { setImmediate as nextTurn } from "node:timers/promises"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as Logger from "effect/Logger"
import * as Random from "effect/Random"
import * as Scheduler from "effect/Scheduler"
import { START_MILLIS } from "../startTime.ts"
import { SeededRandom } from "./SeededRandom.ts"

/** How many tasks the finalizers of an abandoned run may take. */
const TASKS_TO_CLEAN_UP = 10_000

/** A piece of the user's code, which may wait for something real, such as a promise. */
export interface UserTask {
  /** For how many real milliseconds the clock stands still for it. */
  readonly waitMillis: number
  readonly onTimeout?: (() => void) | undefined
  readonly onClockRead?: (() => void) | undefined
}

export interface LoopOptions {
  readonly context: Context.Context<never>
  readonly maxTasks: number
  /** After how many operations a fiber makes way for others. */
  readonly turnLength: number
}

interface Sleeper {
  readonly until: number
  readonly wake: () => void
  readonly userTask: UserTask | undefined
}

export class Loop {
  now = START_MILLIS
  tasks = 0
  readonly #options: LoopOptions
  readonly #ready: Array<() => void> = []
  /** By time, and then in the order in which they came. */
  readonly #sleepers: Array<Sleeper> = []
  readonly #userTasks = new Set<UserTask>()
  /** The user tasks that wait for the engine, once for each such wait. */
  readonly #waiting: Array<UserTask> = []
  readonly #jitter = new SeededRandom("jitter")
  /** Counts what fibers have done, which shows whether a promise has let one go on. */
  #changes = 0
  #onChange: (() => void) | undefined

  constructor(options: LoopOptions) {
    this.#options = options
  }

  sleep(millis: number, userTask?: UserTask): Effect.Effect<void> {
    if (millis <= 0) return Effect.yieldNow
    return Effect.callback((resume) => {
      const sleeper = { until: this.now + Math.ceil(millis), wake: () => resume(Effect.void), userTask }
      if (millis === Infinity) return
      this.#sleepers.splice(this.#sleepers.findLastIndex(({ until }) => until <= sleeper.until) + 1, 0, sleeper)
      this.#changed()
      return Effect.sync(() => {
        const index = this.#sleepers.indexOf(sleeper)
        if (index >= 0) this.#sleepers.splice(index, 1)
      })
    })
  }

  host<A, E, R>(userTask: UserTask, effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> {
    return Effect.suspend(() => {
      this.#userTasks.add(userTask)
      const leave = Effect.sync(() => {
        this.#userTasks.delete(userTask)
        this.#changed()
      })
      return Effect.ensuring(Effect.provideService(effect, Clock.Clock, this.#clock(userTask)), leave)
    })
  }

  /** Runs a piece of the engine that a user task waits for. The clock may move meanwhile, and `onEnd` hears by how much. */
  outside<A>(userTask: UserTask, effect: Effect.Effect<A>, onEnd: (millis: number) => void): Effect.Effect<A> {
    return Effect.suspend(() => {
      const start = this.now
      this.#waiting.push(userTask)
      const leave = Effect.sync(() => {
        this.#waiting.splice(this.#waiting.indexOf(userTask), 1)
        onEnd(this.now - start)
      })
      const services = Context.add(Context.make(Clock.Clock, this.#clock(undefined)), Random.Random, this.#jitter)
      return Effect.ensuring(Effect.provideContext(effect, services), leave)
    })
  }

  /** Gives nothing if the effect waits for ever, or uses up its tasks. */
  run<A, E>(effect: Effect.Effect<A, E>): Effect.Effect<Exit.Exit<A, E> | undefined> {
    return Effect.promise(async () => {
      const { context, maxTasks } = this.#options
      const own = context.pipe(
        Context.add(Clock.Clock, this.#clock(undefined)),
        Context.add(Scheduler.Scheduler, this.#scheduler()),
        Context.add(Random.Random, this.#jitter),
        Context.add(Logger.CurrentLoggers, new Set()),
      )
      const fiber = Effect.runForkWith(own)(effect)
      fiber.addObserver(() => this.#changed())
      await this.#drive(fiber, maxTasks)
      const exit = fiber.pollUnsafe()
      fiber.interruptUnsafe()
      await this.#drive(fiber, this.tasks + TASKS_TO_CLEAN_UP)
      return exit
    })
  }

  async #drive(fiber: Fiber.Fiber<unknown, unknown>, maxTasks: number): Promise<void> {
    for (; fiber.pollUnsafe() === undefined && this.tasks < maxTasks; this.tasks++) {
      const task = this.#ready.shift()
      if (task !== undefined) task()
      else if (this.#busyTasks.length === 0 || !(await this.#userTaskGoesOn())) {
        const sleeper = this.#sleepers.shift()
        if (sleeper === undefined) return
        this.now = sleeper.until
        sleeper.wake()
      }
    }
  }

  get #busyTasks(): Array<UserTask> {
    return [...this.#userTasks].filter((userTask) => !this.#waiting.includes(userTask))
  }

  /** Lets promises settle. Unless a user task waits for the clock, it also waits for real I/O. */
  async #userTaskGoesOn(): Promise<boolean> {
    const before = this.#changes
    await nextTurn()
    if (this.#changes !== before) return true
    if (this.#sleepers.some(({ userTask }) => userTask !== undefined && this.#userTasks.has(userTask))) return false
    const waitMillis = Math.max(...this.#busyTasks.map((userTask) => userTask.waitMillis))
    if (waitMillis > 0) {
      let timer: NodeJS.Timeout | undefined
      await new Promise<void>((resolve) => (timer = setTimeout((this.#onChange = resolve), waitMillis)))
      clearTimeout(timer)
      if (this.#changes !== before) return true
    }
    for (const userTask of this.#busyTasks) {
      userTask.onTimeout?.()
      this.#userTasks.delete(userTask)
    }
    return false
  }

  #changed(): void {
    this.#changes++
    this.#onChange?.()
    this.#onChange = undefined
  }

  #scheduler(): Scheduler.Scheduler {
    const dispatcher: Scheduler.SchedulerDispatcher = {
      scheduleTask: (task) => {
        this.#ready.push(task)
        this.#changed()
      },
      flush: () => {
        for (const task of this.#ready.splice(0)) task()
      },
    }
    return {
      executionMode: "async",
      shouldYield: (fiber) => fiber.currentOpCount >= this.#options.turnLength,
      makeDispatcher: () => dispatcher,
    }
  }

  #clock(userTask: UserTask | undefined): Clock.Clock {
    const read = <A>(time: A): A => (userTask?.onClockRead?.(), time)
    const millis = (): number => read(this.now)
    // Spans read the unsafe forms of this, and no result shows them.
    const nanos = (): bigint => BigInt(this.now) * 1_000_000n
    return {
      currentTimeMillisUnsafe: millis,
      currentTimeMillis: Effect.sync(millis),
      currentTimeNanosUnsafe: nanos,
      currentTimeNanos: Effect.sync(() => read(nanos())),
      monotonicTimeNanosUnsafe: nanos,
      monotonicTimeNanos: Effect.sync(() => read(nanos())),
      sleep: (duration) => this.sleep(Duration.toMillis(duration), userTask),
    }
  }
}
