// Names and lengths.
function show() { for (var i = 0; i < arguments.length; i++) log(arguments[i].name, arguments[i].length); }
var a = function (x) {}, b = (x, y) => 1, c = (function () {}), d = (0, function () {}), e = function own() {};
let f = function () {}; const g = () => {};
var h, o = {}; h = function () {}; o.p = function () {}; var k; (k) = function () {};
show(a, b, c, d, e, f, g, h, o.p, k, show, [function () {}][0], a && function () {}, true ? () => 1 : 0);
(function () {
  var a = function (x, x) {}, b, c; let d = () => {}; b = c = function () {};
  var o = { p: function () {}, "q r": () => {}, 1.50: function () {}, s: function t() {} };
  show(a, b, d, o.p, o["q r"], o[1.5], o.s, (function () { return function () {}; })());
  log(Object.getOwnPropertyDescriptors(a).name, Object.getOwnPropertyNames(a), Object.getOwnPropertyNames(d));
  log(Object.getOwnPropertyNames(function () { "use strict"; }), a.prototype.constructor === a);
})();
// ---
// A function expression's own name.
var f = function me(n) { me = 1; me++; return n ? me(n - 1) + 1 : typeof me; };
log(f(2), typeof me, (function me() { return () => me; })()().name);
log((function me() { var me; return typeof me; })(), (function me(me) { return me; })(3));
log((function me() { let me = 2; return me; })(), (function me() { function me() {} return me.length; })(1));
log((function arguments() { return typeof arguments; })(), (function me() { { function me(a) {} } return me.length; })());
try { (function me() { "use strict"; me = 1; })(); } catch (e) { log(e.name, e.message); }
try { (function me() { (function () { "use strict"; me = 1; })(); })(); } catch (e) { log(e.name); }
// ---
// A declared function's name is an ordinary variable.
function f() { return f; } var g = f; f = 1; log(g());
(function () { function f() { return f; } var g = f; f = 2; log(g()); })();
(function (p) { log(typeof p, twice()); function p() {} function twice() { return 1; } function twice() { return 2; } var twice; })(1);
// ---
// arguments
log((function (a, b) { a = 10; b = 20; return [arguments[0], arguments[1], arguments.length]; })(1));
log((function (a) { delete arguments[0]; arguments[0] = 5; a++; return [a, arguments[0]]; })(1));
log((function (a, a) { a = 9; arguments[0] = 7; return [a, arguments[0], arguments[1]]; })(1, 2));
log((function (a) { (() => { arguments[0] = 3; })(); return a; })(1));
log((function (a) { (function () { a = 4; })(); return arguments[0]; })(1));
log((function (a) { [].shift.call(arguments); return a; })(1, 2));
log((function (a) { function a() {} return typeof arguments[0]; })(1));
log((function (a) { Object.defineProperty(arguments, 0, { writable: false }); a = 2; return arguments[0]; })(1));
log((function (a) { a = 2; return [a, arguments.length]; })(1, 1));
log((function (a) { var kept = arguments; arguments = 1; a = 2; return [kept[0], arguments]; })(1));
log((function (a) { "use strict"; a = 2; arguments[0]++; return [a, arguments[0]]; })(5));
log((function () { var arguments; return arguments.length; })(1, 2), (function (arguments) { return arguments; })(1));
log((function () { function arguments() {} return typeof arguments; })(), (function () { let arguments = 3; return arguments; })());
log((function f() { return arguments.callee === f; })(), (function () { return (() => { var arguments; return arguments; })(); })());
log((function (a) { arguments.length = function () { this[0] = 2; }; arguments.length(); return a; })(1));
(function () { try { (() => { "use strict"; arguments; })(); } catch (e) { log(e.name); } let arguments; })();
var pair = (function (a) { return [arguments, () => a]; })(1); pair[0][0] = 8; log(pair[1]());
(function (a) { try { throw 1; } catch (e) { a = arguments[0] + e; } for (a in { k: 1 }); log(arguments[0]); })(1);
log(typeof arguments, (() => typeof arguments)());
// ---
// Sloppy functions in blocks.
(function () { log(typeof f); { log(typeof f); function f() {} } log(typeof f); })();
(function () { { f = 1; function f() {} f = 2; log(f); } log(f); })();
(function () { let f = 1; { function f() {} } log(f); })();
(function (f) { { function f() {} } log(f); })(1);
(function () { { let f = 1; { function f() {} } } log(typeof f); try { f; } catch (e) { log(e.name); } })();
(function () { try { throw 1; } catch (f) { { function f() {} } log(f); } log(typeof f); })();
(function () { if (true) function f() { return 1; } else function f() { return 2; } log(f()); })();
(function () { if (false) function f() {} log(f); })();
(function () { { function f() { return 1; } function f() { return 2; } } log(f()); })();
(function () { { function f() { return 1; } { function f() { return 2; } } log(f()); } log(f()); })();
(function () { switch (1) { case 0: function f() {} case 1: log(typeof f); } log(typeof f); })();
(function () { a: function f() {} { b: function g() {} } log(typeof f, typeof g); })();
(function () { { function f() { return 1; } } log(f()); function f() { return 2; } })();
(function () { var get = () => f; { function f() { return f; } } var g = f; f = 1; log(get(), typeof g()); })();
(function () { for (let f = 0; f < 1; f++) { function f() {} } log(typeof f); })();
(function () { for (var i = 0, all = []; i < 2; i++) { all.push(f); function f() {} } log(all[0] === all[1]); })();
(function () { log(typeof arguments); { function arguments() {} } log(typeof arguments); })();
(function () { { function f() {} } let f = 1; log(f); })();
(function () { function f() {} { function g() {} } { var f, g; } log(typeof f, typeof g); })();
(function () { "use strict"; { function f() {} } log(typeof f); })();
log(typeof top, "top" in this); { function top() {} } log(typeof top);
// ---
// Catch scopes.
(function () {
  try { throw 1; } catch (e) { var e = 2, get = () => e; e++; } log(e, get());
  for (var i = 0, all = []; i < 2; i++) try { throw i; } catch (x) { all.push(() => x); }
  log(all[0](), all[1](), typeof x);
  try { throw 1; } catch (a) { try { throw 2; } catch (a) { log(a); } log(a); }
})();
// ---
// Dead zones and constants.
[() => { x; let x; }, () => { typeof x; let x; }, () => { x = log("value"); let x; }, () => { let x = x; },
 () => { x += log("value"); let x; }, () => { const c = 1; c = log("value"); }, () => { c = 1; const c = 1; },
 () => { const c = { valueOf: () => log("valueOf") }; c++; }, () => { f(); let x; function f() { x; } },
 () => { let x = 1; log(f()); function f() { return x; } }, () => { let f = () => f; log(f() === f); },
 () => { switch (1) { case 0: let x; case 1: x = 1; } }, () => { switch (1) { case x: let x; } },
 () => { let x = 1; switch (x) { case 1: let x = 2; log(x); } }, () => { for (let x in x); },
 () => { var get; for (let x in (get = () => x, { a: 1 })); get(); }, () => { for (const i = 0; ; i++); },
 () => { for (var i = 0; i < 2; i++) { if (i) x; let x = 1; } }, () => { for (const k in { a: 1 }) k = 1; },
 () => { for (var i = 0; i < 2; i++) switch (i) { case 0: let x = 1; case 1: try { log(x); } finally { log(i); } } },
 () => { var get; a: { get = () => x; break a; let x; } get(); }, () => { let a = () => b, b = a(); },
].forEach(function (f) { try { f(); log("ran"); } catch (e) { log(e.name, e.message); } });
// ---
// A binding for each iteration.
(function () {
  var all = [];
  for (let i = 0, first = () => i; all.push(() => i), i < 2; all.push(() => i), i++) all.push(first, () => i += 10);
  for (let k in { a: 1, b: 2 }) all.push(() => k += "!");
  for (const k in { c: 1, d: 2 }) all.push(() => k);
  for (let i = 0; i < 2; i++) try { all.push(() => i); continue; } finally { all.push(() => i * 2); }
  log(all.map(f => f()), all.map(f => f()));
})();
// ---
// Captures pass through functions that do not use them.
function counter(step) { var n = 0; return () => function () { return () => n += step; }; }
var one = counter(1), two = counter(2); log(one()()(), one()()(), two()()());
// ---
// Globals.
log(Object.getOwnPropertyDescriptor(this, "v"), typeof f, "l" in this);
var v = 1; function f() {} let l = 2, m; const c = l + 1; this.v++; this.f = 5; l++;
log(v, f, l, m, c, (0, eval)("[l, c, v]"), Function("l = 7")(), l);
try { c = 1; } catch (e) { log(e.name); } try { (() => early)(); } catch (e) { log(e.message); } let early;
if (false) { var never; }
// ---
"use strict";
var v = 1; let l = this === globalThis; function f() { return this; } { function hidden() {} }
log(l, f(), typeof hidden); missing = 1;
// ---
// Generated names never meet the script's.
var $ = 1, $0 = 2, $$0 = 3, $call = 4, $self = 5, $p0 = 6, $c0 = 7, $$$keys = 8, L0 = 9, it = 10, key = 11, x = 12;
function f(a) { var $1 = a; L0: for (var k in { a: 1 }) { try { throw $; } catch ($exception) { log($exception, $1); break L0; } } }
f($0); log($$0, $call, $self, $p0, $c0, $$$keys, L0, it, key, x, typeof $$$$1, typeof $f_1, typeof object);
// ---
var let = 1, yield = 2, static = 3, async = 4, await = 5, of = 6, arguments = 7, undefined;
(function () { (let)++; yield++; static++; async++; await++; of++; })(); const end = 1;
log(let, yield, static, async, await, of, arguments, (() => arguments)());
(function (undefined, NaN) { var v; log(v, undefined, NaN, (function () {})()); })(1, 2);
// ---
// Constructors.
function Point(x) { this.x = x; } function Other() { return [1]; } function Plain() { this.y = 1; return 2; }
log(new Point(1), new Point instanceof Point, new Other, new Plain, new (Point.bind(null, 3)), new Date(0).getTime());
