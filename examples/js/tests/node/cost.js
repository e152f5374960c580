// Usage: node cost.js ORIGINAL_DIR REWRITTEN_DIR
// Prints the size and the processor time of the rewritten acorn.js and lodash.js, over the originals'.
const fs = require("fs"), path = require("path");

const paths = (file) => process.argv.slice(2).map((dir) => path.resolve(dir, file));
const ratio = ([original, rewritten]) => (rewritten / original).toFixed(1);
const script = fs.readFileSync(paths("lodash.js")[0], "utf8");
const rows = Array.from({ length: 5000 }, (_, id) => ({ id, name: `row ${(id * 7919) % 1009}`, tags: [id % 7, id % 11] }));

const workloads = {
  "acorn.js": (acorn) => acorn.parse(script, { ecmaVersion: "latest" }),
  "lodash.js": (_) => [
    _.isEqual(_.cloneDeep(rows), rows), _.sortBy(rows, "name"), _.groupBy(rows, "tags[0]"),
    _.uniq(_.flatMap(rows, "tags")), rows.map((row) => _.camelCase(row.name)),
  ],
};

const tokenCount = (text) => [...require(paths("acorn.js")[0]).tokenizer(text, { ecmaVersion: "latest" })].length;

// The best of many turns, which alternate, so that both are warm and meet the same noise.
function times(file, work) {
  // Each gets its own copy of the workload, so that they share no inline cache.
  const runs = paths(file).map((it) => eval(`(${work})`).bind(null, require(it)));
  const best = [Infinity, Infinity];
  for (let turn = 0; turn < 40; turn++) runs.forEach((run, side) => {
    const start = process.cpuUsage();
    run();
    const { user, system } = process.cpuUsage(start);
    best[side] = Math.min(best[side], user + system);
  });
  return best;
}

// Timing comes first, since counting tokens warms one acorn and not the other.
for (const [file, pair] of Object.entries(workloads).map(([file, work]) => [file, times(file, work)])) {
  const texts = paths(file).map((it) => fs.readFileSync(it));
  const bytes = ratio(texts.map((it) => it.length)), tokens = ratio(texts.map(tokenCount));
  console.log(`${file}: bytes ${bytes}, tokens ${tokens}, time ${ratio(pair)}`);
}
