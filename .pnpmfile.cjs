// The root's `dependencies` are for `npm install git+…` alone: see scripts/prepare.js. The workspace must not have them.
module.exports = {
  hooks: { readPackage: (manifest) => (manifest.name === "weir" ? { ...manifest, dependencies: {} } : manifest) },
}
