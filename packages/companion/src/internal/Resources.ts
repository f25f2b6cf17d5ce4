import { type Pipeline, Resource } from "@weir/core"
import { Batch, Names } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import { type Init, type Reference, readInit, readUnload, referenceOf } from "./resources/arguments.ts"
import { Instance } from "./resources/Instance.ts"
import * as Wire from "./wire/messages.ts"
import { ResourceCommand, ResourceStatus } from "./wire/schema.ts"

export interface Outcome {
  readonly status: number
  readonly error?: string | undefined
}

/** The newest incarnation of one resource that this process has heard of. */
interface Entry {
  readonly incarnationId: string
  readonly incarnationGeneration: bigint
  unloaded: boolean
  /** Set while the resource is being opened. It completes when opening succeeds or fails. */
  opening: Deferred.Deferred<void> | undefined
  /** The last init that succeeded. */
  applied: Init | undefined
  instance: Instance | undefined
}

const OK: Outcome = { status: ResourceStatus.ok }

const sameReferences = (left: ReadonlyArray<Reference>, right: ReadonlyArray<Reference>): boolean =>
  JSON.stringify(left) === JSON.stringify(right)

/** The companion resources that are loaded in this process. */
export class Resources {
  readonly #classes: ReadonlyArray<Resource.Any>
  readonly #scope: Scope.Scope
  readonly #entries = new Map<string, Entry>()

  private constructor(classes: ReadonlyArray<Resource.Any>, scope: Scope.Scope) {
    this.#classes = classes
    this.#scope = scope
  }

  static make(pipeline: Pipeline.Any): Effect.Effect<Resources, never, Scope.Scope> {
    return Effect.map(Effect.scope, (scope) => new Resources(pipeline.resources, scope))
  }

  execute({ resourceId, command, argument }: Wire.ResourceExecuteRequest): Effect.Effect<Outcome> {
    const outcome = Effect.suspend(() => {
      if (command === ResourceCommand.init) return this.#init(resourceId, readInit(Wire.asBuffer(argument)))
      if (command === ResourceCommand.unload) return this.#unload(resourceId, readUnload(Wire.asBuffer(argument)))
      return Effect.succeed({ status: ResourceStatus.unsupported, error: `the command ${command} is not known` })
    })
    return outcome.pipe(
      Effect.catchCause((cause) => Effect.succeed({ status: ResourceStatus.error, error: Batch.describeCause(cause) })),
      Effect.map(({ status, error }: Outcome) => ({ status, error: error && `Resource "${resourceId}": ${error}` })),
    )
  }

  /** The services of these instances, which stay open until the scope closes. Nothing if one is not loaded. */
  lease(
    references: ReadonlyArray<Wire.ResourceReference>,
  ): Effect.Effect<Context.Context<never> | undefined, never, Scope.Scope> {
    // Where two give the same service, one that the job names itself wins over one that it only depends on.
    const ordered = references.toSorted((left, right) => Number(left.alias !== "") - Number(right.alias !== ""))
    return this.#lease(ordered.map(referenceOf))
  }

  #lease(references: ReadonlyArray<Reference>): Effect.Effect<Context.Context<never> | undefined, never, Scope.Scope> {
    return Effect.suspend(() => {
      const instances = references.flatMap(({ resourceId, incarnationId, configurationGeneration }) => {
        const entry = this.#entries.get(resourceId)
        const isThatOne =
          entry?.incarnationId === incarnationId &&
          String(entry.applied?.configurationGeneration) === configurationGeneration
        return isThatOne && entry.instance !== undefined ? [entry.instance] : []
      })
      return instances.length < references.length ? Effect.undefined : Instance.useAll(instances)
    }).pipe(Effect.uninterruptible)
  }

  #init(id: string, init: Init): Effect.Effect<Outcome, unknown> {
    const refusal = (status: number, error: string): Effect.Effect<Outcome> => Effect.succeed({ status, error })
    const known = this.#entries.get(id)
    const isSame = known?.incarnationId === init.incarnationId
    if (known !== undefined && (isSame ? known.unloaded : init.incarnationGeneration <= known.incarnationGeneration)) {
      return refusal(ResourceStatus.stale, `the incarnation ${init.incarnationId} is unloaded, or older than the last`)
    }
    if (isSame && known.opening !== undefined) {
      // Each job sends its own init, all at once after a restart, and a refusal would fail the job.
      return Effect.flatMap(Deferred.await(known.opening), () => this.#init(id, init))
    }
    const applied = isSame ? known.applied : undefined
    if (applied !== undefined) {
      const isOpen = known?.instance !== undefined
      if (init.configurationGeneration < applied.configurationGeneration) {
        return isOpen ? Effect.succeed(OK) : refusal(ResourceStatus.notInitialized, "this configuration is outdated")
      }
      const isRepeat = init.configurationGeneration === applied.configurationGeneration
      if (!Yson.equals(init.spec, applied.spec) || (isRepeat && !Yson.equals(init.dynamicSpec, applied.dynamicSpec))) {
        return refusal(ResourceStatus.error, "it was given two different specs under one generation")
      }
      if (isRepeat && isOpen && sameReferences(init.dependencies, applied.dependencies)) return Effect.succeed(OK)
    }
    const names = this.#classes.map(({ className }) => className)
    const code = this.#classes[names.indexOf(init.className)]
    if (code === undefined) {
      const hint = Names.hint(init.className, names)
      return refusal(ResourceStatus.notFound, `the pipeline has no resource class "${init.className}". ${hint}`)
    }
    const { incarnationId, incarnationGeneration } = init
    const opening = Deferred.makeUnsafe<void>()
    const entry: Entry = {
      incarnationId,
      incarnationGeneration,
      unloaded: false,
      opening,
      applied,
      instance: undefined,
    }
    // An earlier incarnation that is still being opened may never end, so it is not waited for.
    if (known !== undefined) known.unloaded = true
    this.#entries.set(id, entry)
    const opened = Effect.andThen(known?.instance?.release() ?? Effect.void, this.#open(entry, code, init))
    // Opening may take longer than the worker waits for one call, and must not start over each time.
    const finished = Effect.ensuring(
      opened,
      Effect.suspend(() => {
        entry.opening = undefined
        return Deferred.succeed(opening, undefined)
      }),
    )
    return Effect.flatMap(Effect.forkIn(finished, this.#scope, { startImmediately: true }), Fiber.join)
  }

  #open(entry: Entry, code: Resource.Any, init: Init): Effect.Effect<Outcome, unknown> {
    return Effect.gen({ self: this }, function* () {
      const scope = yield* Scope.fork(this.#scope)
      const close = Scope.close(scope, Exit.void)
      const dependencies = yield* Scope.provide(this.#lease(init.dependencies), scope)
      if (dependencies === undefined) {
        const ids = init.dependencies.map(({ resourceId }) => resourceId).join(", ")
        return yield* Effect.as(close, { status: ResourceStatus.notInitialized, error: `not all of ${ids} are loaded` })
      }
      // Calls run with the pipeline's services, which with the dependencies are all that the layer needs.
      const open = Resource.open(code, init) as Effect.Effect<Context.Context<never>, unknown, Scope.Scope>
      const services = yield* open.pipe(
        Scope.provide(scope),
        Effect.provideContext(dependencies),
        Effect.onError(() => close),
      )
      if (entry.unloaded)
        return yield* Effect.as(close, { status: ResourceStatus.stale, error: "it was unloaded meanwhile" })
      entry.applied = init
      entry.instance = new Instance(Context.merge(dependencies, services), close)
      return OK
    })
  }

  #unload(id: string, incarnationId: string): Effect.Effect<Outcome> {
    const entry = this.#entries.get(id)
    if (entry === undefined) {
      // The init may still be on its way.
      const never = { incarnationGeneration: -1n, opening: undefined, applied: undefined, instance: undefined }
      this.#entries.set(id, { ...never, incarnationId, unloaded: true })
    }
    if (entry?.incarnationId !== incarnationId) return Effect.succeed(OK)
    const { instance } = entry
    entry.unloaded = true
    entry.instance = undefined
    return Effect.as(instance?.release() ?? Effect.void, OK)
  }
}
