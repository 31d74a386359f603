// Exact numbers. The arithmetic is the host's, so it agrees with that of expressions.
/* exported Decimal, ExactNumber, exactValue */

class ExactNumber {
  constructor(digits) {
    this.digits = digits;
    Object.freeze(this);
  }

  add(other) { return calculate("add", this, other); }
  subtract(other) { return calculate("subtract", this, other); }
  multiply(other) { return calculate("multiply", this, other); }
  divide(other) { return calculate("divide", this, other); }
  remainder(other) { return calculate("remainder", this, other); }
  round(scale, mode = "UNNECESSARY") { return new ExactNumber(host("round", this.digits, scale, mode)); }
  compare(other) { return Number(host("compare", this.digits, Decimal(other).digits)); }

  toNumber() { return Number(this.digits); }
  toBigInt() { return BigInt(this.round(0).digits); }
  toFixed(scale = 0) { return this.round(scale, "HALF_UP").digits; }
  toString() { return this.digits; }
  toJSON() { return JSON.rawJSON(this.digits); }

  valueOf() {
    const value = exactValue(this.digits);
    if (typeof value === "number") return value;
    throw new RangeError("a JavaScript number cannot hold all digits of this value; " +
      "use its add, subtract, multiply, divide, compare or toString, or toNumber to accept the loss");
  }
}

function Decimal(value) {
  return value instanceof ExactNumber ? value : new ExactNumber(host("decimal", value));
}
Decimal.prototype = ExactNumber.prototype;

function calculate(operation, left, right) {
  return new ExactNumber(host(operation, left.digits, Decimal(right).digits));
}

/** A number if one stands for just this value, and its neighbours for theirs; else a Decimal. */
function exactValue(digits) {
  const number = Number(digits);
  const size = Math.abs(number);
  if (digits.length <= 15 && size > 1e-300 && size < 1e15) return number;
  if (digits.endsWith("N") || digits.endsWith("y")) return number; // NaN and the infinities.
  const isAmbiguous = size > Number.MAX_SAFE_INTEGER && (size === Infinity || !/e/i.test(digits));
  const fits = !isAmbiguous && (String(number) === digits || host("compare", digits, number) === "0");
  return fits ? number : new ExactNumber(digits);
}

// The language's own parser would round long numbers, and so spoil the usual deep copy through JSON text.
const parseRounding = JSON.parse;
JSON.parse = function (text, reviver) {
  if (!/\d[\d.]{15}|\d[eE]/.test(text)) return parseRounding(text, reviver);
  return parseRounding(text, function (key, rounded, context) {
    const value = typeof rounded === "number" && context.source ? exactValue(context.source) : rounded;
    return typeof reviver === "function" ? reviver.call(this, key, value, context) : value;
  });
};
