// The script's end of the shared memory that wire.hpp lays out.
// The files of this folder are joined, in order, into the body of one function of `host`, `memory` and `limits`.
/* exported Kind, Tag, Verdict, progress, kindOf, attributesOf, firstOf, countOf, numberOf, textOf, bytesOf, holdsBytes,
   shapeOf, forgetShapes, output, encodeUtf8 */

const Kind = { null: 0, unknown: 1, boolean: 2, integer: 3, float: 4, exact: 5, text: 6, bytes: 7, list: 8, map: 9 };
const Tag = {
  cell: 0, null: 1, unknown: 2, boolean: 3, integer: 4, float: 5, decimal: 6, bigInteger: 7, text: 8, bytes: 9,
  timestamp: 10, list: 11, map: 12, patch: 13, overwrite: 14, edited: 15,
  replace: 16, remove: 17, append: 18, end: 19,
};
const Verdict = { keep: 0, drop: 1, fail: 2, outOfMemory: 3 };

const progress = new Int32Array(memory.progress);
const words = new Int32Array(memory.cells);
const doubles = new Float64Array(memory.cells);
const content = new Uint8Array(memory.content);

const kindOf = (cell) => words[cell * 4];
const attributesOf = (cell) => words[cell * 4 + 1];
const firstOf = (cell) => words[cell * 4 + 2];
const countOf = (cell) => words[cell * 4 + 3];
const numberOf = (cell) => doubles[cell * 2 + 1];

function textOf(cell) {
  const end = firstOf(cell) + countOf(cell);
  let text = "";
  for (let at = firstOf(cell); at < end; ) {
    const units = [];
    while (at < end && units.length < 4096) {
      let point = content[at++];
      if (point >= 0x80) {
        let more = point >= 0xf0 ? 3 : point >= 0xe0 ? 2 : 1;
        for (point &= 0x3f >> more; more > 0; more--) point = (point << 6) | (content[at++] & 0x3f);
        if (point > 0xffff) {
          units.push(0xd7c0 + (point >> 10));
          point = 0xdc00 | (point & 0x3ff);
        }
      }
      units.push(point);
    }
    text += String.fromCharCode.apply(null, units);
  }
  return text;
}

function bytesOf(cell) {
  const first = firstOf(cell);
  const count = countOf(cell);
  if (count > 64) return content.slice(first, first + count);
  const bytes = new Uint8Array(count);
  for (let index = 0; index < count; index++) bytes[index] = content[first + index];
  return bytes;
}

function holdsBytes(cell, bytes) {
  if (bytes.length !== countOf(cell)) return false;
  const first = firstOf(cell);
  for (let index = 0; index < bytes.length; index++) {
    if (bytes[index] !== content[first + index]) return false;
  }
  return true;
}

const shapes = new Map();
const forgetShapes = () => shapes.clear();

/** The place of each field of a map, by name and in order. */
function shapeOf(cell) {
  const names = countOf(cell);
  let shape = shapes.get(names);
  if (shape === undefined) {
    shapes.set(names, (shape = new Map()));
    for (let index = 0; index < countOf(names); index++) shape.set(textOf(firstOf(names) + index), index);
  }
  return shape;
}

const tooLarge = () => new RangeError("the result is over limits.record-bytes");

class Output {
  constructor(buffer) {
    this.bytes = new Uint8Array(buffer);
    this.view = new DataView(buffer);
    this.at = 0;
    this.limit = 0;
  }

  byte(value) {
    this.bytes[this.at++] = value;
  }

  word(value) {
    this.view.setInt32(this.at, value, true);
    this.at += 4;
  }

  double(value) {
    this.view.setFloat64(this.at, value, true);
    this.at += 8;
  }

  require(count) {
    if (this.at + count > this.limit) throw tooLarge();
  }

  raw(bytes) {
    this.require(bytes.length);
    this.word(bytes.length);
    this.bytes.set(bytes, this.at);
    this.at += bytes.length;
  }

  text(text) {
    this.require(text.length);
    const end = encodeUtf8(text, this.bytes, this.at + 4);
    this.word(end - this.at - 4);
    this.at = end;
  }
}

/** Needs room for three bytes a unit. Gives the end of what it wrote. */
function encodeUtf8(text, bytes, at) {
  for (let index = 0; index < text.length; index++) {
    let point = text.charCodeAt(index);
    if (point < 0x80) {
      bytes[at++] = point;
      continue;
    }
    point = text.codePointAt(index);
    if (point >= 0xd800 && point <= 0xdfff) throw new TypeError("a string holds a lone surrogate, which is not text");
    if (point > 0xffff) index++;
    let more = point > 0xffff ? 3 : point > 0x7ff ? 2 : 1;
    bytes[at++] = (0xff80 >> more) | (point >> (6 * more));
    while (more-- > 0) bytes[at++] = 0x80 | ((point >> (6 * more)) & 0x3f);
  }
  return at;
}

const output = new Output(memory.results);
