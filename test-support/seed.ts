import fc from "fast-check"

// A fixed seed keeps property-based tests repeatable; WEIR_SEED tries others.
fc.configureGlobal({ seed: Number(process.env.WEIR_SEED ?? 20_260_101) })
