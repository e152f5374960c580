// Operands are converted once each, in order.
function spy(name, value) {
  return { valueOf: function () { log(name, "valueOf"); return value; },
           toString: function () { log(name, "toString"); return "k" + value; } };
}
(function () {
  var a = spy("a", 6), b = spy("b", 4);
  log(a + b, a - b, a * b, a / b, a % b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b);
  log(a < b, a > b, a <= b, a >= b, a == 6, a != b, a === b, -a, +a, ~a, !a, typeof a, void a);
  a + b; -a; a == 1; a in {};
  var c = a; log(c++, c); c = a; log(--c, c); c = a; c++; c = a; c += b; log(c);
  var o = { k6: b };
  o[a]++; o[a] += b; o[a] = o[a]; --o[a]; delete o[a]; log(o);
  o[a] = (log("value"), function () { return this === o; }); log(o[a](log("argument")));
})();
// ---
// A missing object or callee fails at the same point.
function t(name) { log(name); return name; }
var key = { toString: function () { return t("toString"); } };
[function () { null[t("key")] = t("value"); }, function () { null[key] = t("value"); },
 function () { null[key]; }, function () { null[key] += t("value"); }, function () { null[key]++; },
 function () { ({}).f(t("argument")); }, function () { ({}).f.g(t("argument")); },
 function () { missing(t("argument")); }, function () { missing += t("value"); },
 function () { new 1(t("argument")); }, function () { (1)(t("argument")); },
 function () { delete null[key]; }, function () { key in 1; }, function () { t(1) instanceof t(2); },
 function () { "use strict"; missing = t("value"); }, function () { new (() => 1)(t("argument")); },
].forEach(function (f) { try { f(); } catch (e) { log(e.name); } });
// ---
// The callee is fetched before the arguments, which may replace it.
var o = { f: function () { return "old"; } };
log(o.f(o.f = function () { return "new"; }), o.f());
(function () {
  var f = function () { return "old"; }, p = o;
  log(f(f = null), p.f(p = null));
  var i = 0, a = [];
  a[i++] = a[i++] = i++; log(a, i);
  i += (i = 10); log(i);
  a.x = a = {}; log(a);
})();
// ---
// Getters and setters run once each, and keep their attributes.
var o = { first: 1, get x() { log("get"); return 1; }, mid: 2, set x(v) { log("set", v); },
          get 1e21() { return arguments.callee; }, get dup() {}, dup: 3, again: 1, set again(v) {} };
o.x; o.x++; o.x += 2; o.x = o.x; typeof o.x; void o.x; log(delete o.missing, o.x = 9);
log(Object.getOwnPropertyDescriptors(o));
var getter = Object.getOwnPropertyDescriptor(o, 1e21).get;
log(getter === o[1e21], Object.getOwnPropertyNames(getter));
try { new getter(); } catch (e) { log(e.name); }
// ---
// this
function loose() { return typeof this + (this === globalThis); }
function tight() { "use strict"; return typeof this; }
var o = { loose: loose, tight: tight };
log(loose(), tight(), o.loose(), (o.tight)(), (0, o.tight)(), (o.tight || 0)(), (o.x = o.tight)());
log(loose.call(1), tight.call(1), loose.call(null), tight.call(null), this === globalThis);
String.prototype.tight = tight; log("s".tight(), (function () { return this === this; }).call(1));
function Outer() { this.get = () => () => this; }
var made = new Outer; log(made.get.call(1)() === made, (() => this)() === this);
log((function () { return delete this; })(), (function () { "use strict"; return typeof this; })());
// ---
// Literals.
log([, ], [, , 1, , ], [1, ], [undefined, , null], [].length, 0 in [, 1], 1 in [, 1]);
log(0.1, 1e21, 1e-7, 5e-324, 1e999, -1e999, 1 / -0, 010, 09.5, 0xff, 100, 10.0, 1e20, 9007199254740993);
log({ 1: 1, 1.5: 2, 0x10: 3, 1e21: 4, 1e999: 5, "a b": 6, if: 7, "": 8, 1.0: 9 }, - -1, - - 1, + +1);
log(1..toFixed(1), 1["toFixed"](), typeof typeof 1, !!1);
// ---
// Strings stay text.
["\ud800", "\udc00x", "\ufffd", "\ufffd\ud800\ufffdd800", "�\ud83d", "\ud83d\ude00", "😀", "\u2028\u2029",
 "\0\1\377\x41", "\"'\\", "</script><!--", "${x}`", "a\
b", "*/", "\"); log('escaped'); (\"", "use strict"].forEach(function (s) { log(escape(s)); });
log(Object.keys({ "\ud800": 1, "\"": 2 }).map(escape), escape({ "\udfff": function () {} }["\udfff"].name));
(function () { var é = 1, 变量 = 2, \u0061b = 3; log(é + 变量 + ab); })(); ñ = 1; log(ñ);
// ---
// Each evaluation of a regular expression makes a new object.
function make() { return /a[/]\/"'\\/gim; }
log(make() === make(), make().source, make().flags, /=/.test("="), 4 / /2/.source / 1);
for (var i = 0; i < 2; i++) log(/a/g.exec("aa").index);
if (i) /["(]/.test("") || log(/`/.source);
// ---
// __proto__
var base = { inherited: 1 };
log({ __proto__: base }.inherited, { "__proto__": base }.inherited, Object.keys({ __proto__: 1 }));
log(Object.getPrototypeOf({ __proto__: null }), Object.getPrototypeOf({ __proto__: function () {} }).name);
log({ get a() { return 1; }, __proto__: base }.inherited, Object.keys({ get __proto__() { return 1; } }));
(function () { var __proto__ = function () {}; log(__proto__.name, (function __proto__() {}).name); })();
// ---
// Literals define their properties, whatever the prototypes hold.
["x", "value", "get", "0"].forEach(function (key) {
  Object.defineProperty(Object.prototype, key, { __proto__: null, configurable: true,
    set: function () { hits++; }, get: function () { hits++; } });
});
var hits = 0, results = (function (a) {
  var n = 1; (() => n++)(); arguments[0] = 5;
  return "" + { x: 1 }.x + { x: 2, get y() { return 3; } }.y + [4][0] + n + a;
})(1);
delete Object.prototype.x; delete Object.prototype.value; delete Object.prototype.get; delete Object.prototype[0];
log(results, hits);
// ---
// Replacing the built-in functions changes nothing.
Function.prototype.call = Function.prototype.apply = Function.prototype.bind = null;
Object.defineProperty = Array.prototype[Symbol.iterator] = null;
let later = { get x() { return this.y; }, y: 2, f: function () { return this.x; } };
var Reflect, Object, undefined;
for (var key in later) log(key, later.f());
// ---
// BigInts and symbols can arrive from outside.
(function () {
  var n = BigInt(5), s = "5"; log(n++, ++n, n--, -n, s++, s);
  try { var y = Symbol(); y++; } catch (e) { log(e.name, typeof y); }
})();
// ---
// Silent failures are errors in strict code.
var frozen = Object.freeze({ a: 1 });
frozen.a = 2; frozen.b = 2; (1).x = 1; NaN = 1; log(delete frozen.a, frozen);
[() => { "use strict"; frozen.a = 2; }, () => { "use strict"; delete frozen.a; },
 () => { "use strict"; (1).x = 1; }, () => { "use strict"; undefined = 1; },
].forEach(function (f) { try { f(); } catch (e) { log(e.name); } });
// ---
// delete and typeof
var declared = 1; implied = 2; function fn() {}
log(delete declared, delete implied, delete fn, delete nothing, delete 1, delete (log("run"), 0));
log(typeof implied, typeof declared, typeof (nothing));
(function (p) { var v; log(delete p, delete v, delete (v), delete arguments, delete late); let late; })();
try { typeof (0, nothing); } catch (e) { log(e.name); }
