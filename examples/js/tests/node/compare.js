// Usage: node compare.js PAIRS.json
// Runs each original and its rewrite as a script in a fresh realm, and fails if they can be told apart.
const assert = require("assert"), fs = require("fs"), util = require("util"), vm = require("vm");

function observe(source) {
  const seen = [];
  const show = (value) => util.inspect(value, { depth: 5, maxArrayLength: null });
  const realm = vm.createContext({ log: (...values) => void seen.push(values.map(show).join(" ")) });
  const script = new vm.Script(source);
  const describeGlobals = vm.runInContext(
    "((describe) => () => describe(this))(Object.getOwnPropertyDescriptors)", realm);
  const builtIn = describeGlobals();
  try {
    script.runInContext(realm, { timeout: 20000 });
  } catch (error) {
    assert.notEqual(error?.code, "ERR_SCRIPT_EXECUTION_TIMEOUT");
    seen.push("uncaught " + (error?.name ?? show(error)));
  }
  const globals = Object.entries(describeGlobals()).filter(([name]) => !(name in builtIn));
  return seen.concat(globals.map(([name, it]) => `${name} ${typeof it.value} ${it.configurable}`).sort());
}

for (const [original, rewritten] of JSON.parse(fs.readFileSync(process.argv[2], "utf8"))) {
  const [expected, found] = [observe(original), observe(rewritten)];
  if (!util.isDeepStrictEqual(found, expected)) {
    const at = expected.concat("").findIndex((line, i) => line !== found[i]);
    console.error(`${original.slice(0, 4000)}\nline ${at}: expected ${expected[at]}, found ${found[at]}\n`);
    process.exitCode = 1;
  }
}
