// Usage: node libraries.js ORIGINAL_DIR REWRITTEN_DIR
// Checks that the rewritten acorn.js and lodash.js behave as the originals do.
const assert = require("assert"), fs = require("fs"), path = require("path"), util = require("util");

const load = (file) => process.argv.slice(2).map((dir) => require(path.resolve(dir, file)));
const show = (value) => util.inspect(value, { depth: 6 });
const outcome = (run) => { try { return run(); } catch (error) { return "threw " + error.name; } };

const acorns = load("acorn.js");
for (const file of ["lodash.js", "acorn.js"]) {
  const source = fs.readFileSync(path.resolve(process.argv[2], file), "utf8");
  const [expected, found] = acorns.map((acorn) =>
    JSON.stringify(acorn.parse(source, { ecmaVersion: "latest", locations: true })));
  assert(expected.length > source.length && found === expected, `the trees of ${file} differ`);
}
for (const source of ["class A { #x = 1n; async *[f]({ a = `${/\\p{L}/u}` }) {} }", "let a; let a", "/(/"]) {
  const [expected, found] = acorns.map((acorn) => {
    try { return show(acorn.parse(source, { ecmaVersion: "latest" })); } catch (error) { return error.message; }
  });
  assert.equal(found, expected);
}

const lodashes = load("lodash.js");
assert.deepEqual(Object.keys(lodashes[1]), Object.keys(lodashes[0]));

// Made anew for each call, since many of the functions change their arguments.
const values = [
  () => [3, 1, [2, [4]], 1, null, NaN], () => [{ a: 2, b: "x" }, { a: 1, b: "y" }],
  () => ({ a: 1, b: { c: [2] } }), () => " Foo-bar déjà <%= a %>", () => "a", () => 2, () => -1.5,
  () => undefined, () => new Map([[1, new Date(0)]]), () => (x, y) => (typeof x === "number" ? x * 2 : y),
];
const argumentLists = values.flatMap((a) => [[a], ...values.flatMap((b) => [[a, b], [a, b, values[5]], [a, b, values[9]]])]);
const unrepeatable = /^(random|sample|sampleSize|shuffle|now|defer|delay|debounce|throttle|noConflict|runInContext|mixin)$/;
let calls = 0;
for (const name of Object.keys(lodashes[0])) {
  if (typeof lodashes[0][name] !== "function" || unrepeatable.test(name)) continue;
  for (const makers of argumentLists) {
    const [expected, found] = lodashes.map((_) => {
      const list = makers.map((make) => make()), result = outcome(() => _[name](...list));
      if (result instanceof Error) return result.name;
      const isCallable = typeof result === "function";
      return show([_[name].name, _[name].length, list, isCallable ? outcome(() => result({ a: 1 }, 2)) : result]);
    });
    assert.equal(found, expected, `_.${name}(${makers.map((make) => show(make()))})`);
    calls++;
  }
}
const [expected, found] = lodashes.map((_) => [
  _(_.range(500)).map((n) => n * 3).filter((n) => n % 2).drop(3).take(5).reverse().value(),
  _.curry((a, b, c) => [a, b, c])(_, 2)(1)(3), _.runInContext().chunk([1, 2, 3], 2),
]);
assert.deepEqual(found, expected);
console.log(`acorn's trees are equal, and so are the results of ${calls} lodash calls`);
