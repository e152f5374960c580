// Usage: node random.js COUNT [SEED]
// Prints a JSON list of random scripts that end, and that log what they do.
const vm = require("vm");

let state = Number(process.argv[3] ?? 1);
const below = (n) => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0, (state >>> 8) % n);
const pick = (...choices) => choices[below(choices.length)];
const one = (...makers) => pick(...makers)();
const some = (most, make) => Array.from({ length: below(most + 1) }, make);
const name = () => pick("a", "b", "c", "d", "f");
const parameters = () => pick("", "a", "a, b", "c, f");

function expression(depth, inside) {
  const e = () => expression(depth - 1, inside);
  const target = () => one(name, name, name, () => `o[${pick("'p'", "spy", "'q'")}]`,
    () => inside.hasArguments ? `arguments[${below(2)}]` : "o.p");
  if (depth <= 0) return one(name, target, () => `${below(4)}`, () => pick("spy", "'s'", "null", "typeof this"));
  return one(
    () => `(${target()} ${pick("=", "=", "+=", "|=")} num(${e()}))`,
    () => `(${pick("++", "--")}${target()})`,
    () => `(${target()}++)`,
    () => `(num(${e()}) ${pick("+", "-", "<", "===", "==", "&")} num(${e()}))`,
    () => `(${e()} ${pick("&&", "||", ",")} ${e()})`,
    () => `(${e()} ? ${e()} : ${e()})`,
    () => `(${pick("!", "typeof ", "-")}${e()})`,
    () => `maybeThrow(${e()})`,
    () => `${pick("run", "keep")}(${closure(depth - 1, inside)})`,
    () => `(${name()} = ${closure(depth - 1, inside)})`,
    () => `run(${name()})`,
  );
}

function closure(depth, { hasArguments }) {
  return one(
    () => `(${parameters()}) => ${expression(depth, { hasArguments })}`,
    () => `(${parameters()}) => ${body(depth, hasArguments)}`,
    () => `function ${pick("", name())}(${parameters()}) ${body(depth, true)}`,
  );
}

function body(depth, hasArguments) {
  const inside = { hasArguments, canReturn: true, exits: [] };
  return `{ ${pick("", "", "", "'use strict';")} ${statements(depth, inside)} }`;
}

function statements(depth, inside) {
  return [0, ...some(2, () => 0)].map(() => statement(depth, inside)).join("\n");
}

function statement(depth, inside) {
  const e = () => expression(Math.min(depth, 2), inside), label = `l${depth}`;
  const within = (...exits) => statements(depth - 1, { ...inside, exits: inside.exits.concat(exits) });
  const block = (...exits) => `{ ${within(...exits)} }`;
  const loop = () => block("break", "continue", `break ${label}`, `continue ${label}`);
  const exit = () => pick(...inside.exits, `throw ${e()}`, inside.canReturn ? `return ${e()}` : "");
  const simple = [
    () => `show(${e()}, ${name()});`, () => `show(${name()}, ${name()});`, () => `${e()};`,
    () => `if (coin()) ${exit()};`, () => pick(`${exit()};`, "", ""),
    () => pick(`${pick("var", "let", "const")} ${name()} = ${e()};`, `${name()} = ${e()};`),
  ];
  if (depth <= 0) return one(...simple);
  return one(
    ...simple,
    () => `if (${pick(e(), "coin()")}) ${block()} ${pick("", `else ${block()}`)}`,
    () => `${label}: while (fuel()) ${loop()}`,
    () => `${label}: do ${loop()} while (${e()}, fuel());`,
    () => `${label}: for (${pick("let", "var", "")} ${name()} = ${e()}; fuel(); ${e()}) ${loop()}`,
    () => `${label}: for (${pick("let", "const", "var", "")} ${name()} in { x: 1, y: 2 }) ${loop()}`,
    () => `${label}: ${block(`break ${label}`)}`,
    () => `switch (tick++ % 3) { ${some(3, () => `${pick("case 0", "case 1", `case ${e()}`, "default")}: ${within("break")}`).join(" ")} }`,
    () => `try ${block()} catch (${name()}) ${block()}`,
    () => `try ${block()} ${pick("", `catch (${name()}) ${block()}`)} finally ${block()}`,
    () => `function ${name()}(${parameters()}) ${body(depth - 1, true)}`,
  );
}

// A function's text changes in the rewrite, and an error's message may, so neither is looked at.
const PRELUDE = `var tick = 0, calls = 0, turns = 0, kept = [], a = 1, b = 2, c = 3, d = 4, f = 5;
var o = { p: 1, get q() { log("get"); return 2; }, set q(v) { log("set"); } };
var spy = { valueOf: () => (log("valueOf"), 1), toString: () => (log("toString"), "p") };
Function.prototype.valueOf = function () { return this.length; };
Error.prototype.valueOf = function () { return this.name; };
function num(v) { return typeof v === "string" ? v.length : v; }
function plain(v) { return typeof v === "function" ? v.name + v.length : v instanceof Error ? v.name : v === spy || v; }
function show(x, y) { log(plain(x), plain(y)); }
function coin() { return tick++ % 3 === 0; }
function fuel() { return ++turns < 60 && turns % 4 !== 0; }
function maybeThrow(v) { if (tick++ % 4 === 0) throw tick; return v; }
function run(g) { return typeof g === "function" && calls++ < 40 ? g(tick, 7) : 0; }
function keep(g) { return kept.push(g); }
function attempt(g) { try { show(run(g)); } catch (e) { show("threw", e); } }`;

const scripts = [];
while (scripts.length < Number(process.argv[2])) {
  const script = `${PRELUDE}\nfunction main(a, b) ${body(4, true)}
attempt(main); attempt(main); attempt(main); kept.forEach(attempt); show(a, b); show(c, d);`;
  try {
    new vm.Script(script);
    scripts.push(script);
  } catch {
    // It declares a name twice, or has two defaults.
  }
}
console.log(JSON.stringify(scripts));
