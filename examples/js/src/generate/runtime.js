// Taken from literals before the script runs, so that it can neither hide nor replace them.
const $call = (() => {}).call.bind((() => {}).call);
const { defineProperty: $define, getOwnPropertyDescriptor: $describe } = {}.constructor;
const $uninitialized = {};
const $numeric = (x) => x++, $increment = (x) => ++x, $decrement = (x) => --x;
function* $keys(object) { for (const key in object) yield key; }
function $object(object, entries) {
  for (let i = 0; i < entries.length; i += 2) $define(object, entries[i], entries[i + 1]);
  return object;
}
