// for…in
(function () {
  var o = { a: 1, b: 2, c: 3, 1: 0, __proto__: { d: 4, a: 5 } }, target = {}, list = [], i = 0;
  for (var k in o) { log(k); delete o.b; o.added = 1; }
  for (k in null) log(k); for (k in undefined) log(k); for (k in "ab") log(k); for (k in 5) log(k);
  for (target.key in o); for (list[i++] in o); for (global in o); log(target, list, global, k);
  for (var j = (log("init"), 7) in {}); log(j);
  outer: for (var a in o) for (var b in o) { if (a === b) continue outer; if (a === "d") break outer; log(a + b); }
  for (k in { undefined: 1, "": 2 }) log(k);
})();
// ---
// finally, left in every way and overridden in every way.
function cross(inner, outer) {
  var trail = "";
  done: for (var i = 0; i < 2; i++) {
    try {
      try {
        if (inner === 1) break done; if (inner === 2) continue done;
        if (inner === 3) return trail + "r"; if (inner === 4) throw "t";
        trail += "n";
      } finally {
        trail += "f";
        if (outer === 1) break; if (outer === 2) continue;
        if (outer === 3) return trail + "R"; if (outer === 4) throw "T";
      }
      trail += "a";
    } catch (e) { trail += e; } finally { trail += "F"; log(trail); }
    trail += "z";
  }
  return trail;
}
for (var a = 0; a < 5; a++) for (var b = 0; b < 5; b++) log(cross(a, b));
// ---
// What is pending survives a finally that abandons an exit of its own.
log((function () { try { return 1; } finally { a: try { return 2; } finally { break a; } } })());
log((function () { try { return 1; } finally { try { throw 2; } catch (e) {} } })());
try { (function () { try { throw 1; } finally { do try { throw 2; } finally { continue; } while (0); } })(); } catch (e) { log(e); }
log((function () { var x = 1; try { return x; } finally { x = 2; } })());
log((function () { try {} finally {} try {} catch (e) {} for (;;) try { break; } finally {} })());
// ---
// switch
function t(x) { log("test", x); return x; }
(function () {
  [0, 1, 2, 3, "1", NaN].forEach(function (v) {
    switch (v) { case t(0): log(0); default: log("default"); case t(1): log(1); break; case t(1): case t(NaN): case t(2): log(2); }
    switch (v) {} switch (v) { default: }
    a: switch (v) { case 1: for (;;) break a; case 2: do { switch (v) { case 2: continue; } log("no"); } while (0); }
  });
  var x = 1; switch (x) { case (x = 2): log("new"); break; case 1: log("old", x); }
})();
// ---
// Labels.
(function () {
  a: b: for (var i = 0; i < 3; i++) { c: { if (i) continue a; break c; } d: if (!i) break d; else log("no"); continue b; }
  a: break a; a: { a2: while (true) break a; log("no"); } a: try { break a; } finally { log(i); }
  while (true) { inner: { break; } log("no"); } debugger;
})();
// ---
// A handler sees the variables as they were at the op that threw.
(function () {
  var bad = { valueOf: function () { throw "v"; } }, x = 1, y = bad;
  try { x = 2; y++; x = 3; } catch (e) { log(x, y === bad); }
  try { x = x + bad; } catch (e) { log(x); }
  try { for (x = 0; ; x++) if (x === 3) y = -y; } catch (e) { log(x, y === bad); }
})();
// ---
// Running out of stack is an exception like any other.
(function () { var depth = 0; function f() { try { depth++; f(); } finally { depth--; } } try { f(); } catch (e) { log(e.name); } })();
// ---
log("before"); throw new RangeError("uncaught"); var hoisted; let never;
// ---
<!-- An HTML comment with a ` and a ' in it
log(1)
--> and another `
var a = 1
++a
log(a)
// ---
