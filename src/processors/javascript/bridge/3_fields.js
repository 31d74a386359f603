// A record's values as a script sees them: read on first use, and traced back to the cells that they came from.
/* global Kind, kindOf, firstOf, countOf, numberOf, textOf, bytesOf, shapeOf, exactValue */
/* exported Field, Unknown, note, fieldOf, rowOf, memberOf, setEdits, hasPlainEdits, startRecord, REMOVED */

/** A value with its history. It is replaced, never changed, when its member is assigned to. */
class Field {
  constructor(key, value, cell) {
    this.key = key;
    this.value = value;
    this.cell = cell; // Where the value came from, or -1 if the script made it.
    this.replaces = -1; // The cell that it overwrites.
    this.items = null; // Of a list from a cell: the Fields that it began with.
    this.row = null; // Of a map from a cell. It saves asking the Proxy, which is slow.
    this.edits = null; // Attributes that the script set, by name; null for one that it removed.
    this.isNoted = cell < 0;
  }

  copy(key) {
    const field = new Field(key, this.value, this.cell);
    field.items = this.items;
    field.row = this.row;
    field.edits = this.edits;
    field.isNoted = true;
    return field;
  }
}

const ROW = Symbol("row");
const REMOVED = new Field("", undefined, -1);

function refuseUnknown() {
  throw new TypeError("this value is unknown, since the source did not carry it; " +
    "test for it with === Unknown, or have the source send it (REPLICA IDENTITY FULL)");
}
const Unknown = new Proxy({}, { get: refuseUnknown, set: refuseUnknown, has: refuseUnknown, ownKeys: refuseUnknown });

// What is known of the record in work.
let recordNumber = 0;
let reads = [];
let lastRead = null;
let readIndex = null; // By value and then key, once `reads` is too long to search.
let indexedReads = 0;
let plainEdits = null; // Attribute edits on members of ordinary objects and arrays, by container and then key.

function startRecord() {
  recordNumber++;
  reads = [];
  lastRead = readIndex = plainEdits = null;
  indexedReads = 0;
}

const hasPlainEdits = () => plainEdits !== null;

function note(field) {
  lastRead = field;
  if (!field.isNoted) reads.push(field);
  field.isNoted = true;
  return field.value;
}

function entryIn(maps, key) {
  if (!maps.has(key)) maps.set(key, new Map());
  return maps.get(key);
}

/** The latest read of this value under this key, or under any key if that is null. */
function findRead(value, key) {
  if (reads.length <= 16) {
    for (let index = reads.length - 1; index >= 0; index--) {
      const read = reads[index];
      if (read.value === value && (key === null || read.key === key)) return read;
    }
    return undefined;
  }
  if (readIndex === null) readIndex = new Map();
  for (; indexedReads < reads.length; indexedReads++) {
    const read = reads[indexedReads];
    entryIn(readIndex, read.value).set(read.key, read).set(null, read);
  }
  return readIndex.has(value) ? readIndex.get(value).get(key) : undefined;
}

/** A primitive has no identity, so one that equals a value which the script has read counts as a copy of it. */
function traced(key, value) {
  const isCommonplace = value === null || typeof value === "boolean";
  const origin = findRead(value, key) || (isCommonplace ? undefined : findRead(value, null));
  return origin === undefined ? new Field(key, value, -1) : origin.copy(key);
}

function fieldOf(key, cell) {
  const field = new Field(key, null, cell);
  switch (kindOf(cell)) {
    case Kind.unknown: field.value = Unknown; break;
    case Kind.boolean: field.value = numberOf(cell) !== 0; break;
    case Kind.integer:
    case Kind.float: field.value = numberOf(cell); break;
    case Kind.exact: field.value = exactValue(textOf(cell)); break;
    case Kind.text: field.value = textOf(cell); break;
    case Kind.bytes: field.value = bytesOf(cell); break;
    case Kind.map:
      field.row = new Row(cell);
      field.value = new Proxy(field.row, rowTraps);
      break;
    case Kind.list:
      field.items = [];
      for (let index = 0; index < countOf(cell); index++) field.items.push(fieldOf(index, firstOf(cell) + index));
      field.value = field.items.map(note);
      break;
  }
  return field;
}

/** Fields by name, in the order of their coming. A Map costs too much to make for the usual one or two. */
class AddedFields {
  constructor(first) {
    this.few = [first];
    this.many = null;
  }

  all() {
    return this.many === null ? this.few : [...this.many.values()];
  }

  get(name) {
    return this.many === null ? this.few.find((field) => field.key === name) : this.many.get(name);
  }

  put(field) {
    if (this.many !== null) return void this.many.set(field.key, field);
    const place = this.few.findIndex((other) => other.key === field.key);
    this.few[place < 0 ? this.few.length : place] = field;
    if (this.few.length > 8) this.many = new Map(this.few.map((other) => [other.key, other]));
  }

  delete(name) {
    if (this.many === null) this.few = this.few.filter((field) => field.key !== name);
    else this.many.delete(name);
  }
}

/** A map of the record, and what the script has done to it. */
class Row {
  constructor(cell) {
    this.cell = cell;
    this.recordNumber = recordNumber;
    this.shape = null;
    this.slots = null; // The Fields that were read, replaced or REMOVED, by place.
    this.added = null;
  }

  requireCurrent() {
    if (this.recordNumber === recordNumber) return;
    throw new TypeError("this object belongs to an earlier record; keep a copy of its values instead");
  }

  places() {
    this.requireCurrent();
    return this.shape === null ? (this.shape = shapeOf(this.cell)) : this.shape;
  }

  /** The place of a field that the map began with and still has, or -1. */
  placeOf(name) {
    const place = this.places().get(name);
    return place === undefined || (this.slots !== null && this.slots[place] === REMOVED) ? -1 : place;
  }

  has(name) {
    return this.placeOf(name) >= 0 || (this.added !== null && this.added.get(name) !== undefined);
  }

  names() {
    const kept = [...this.places().keys()].filter((name) => this.placeOf(name) >= 0);
    return this.added === null ? kept : kept.concat(this.added.all().map((field) => field.key));
  }

  field(name) {
    const place = this.placeOf(name);
    if (place < 0) return this.added === null ? undefined : this.added.get(name);
    if (this.slots === null || this.slots[place] === undefined) {
      this.put(place, fieldOf(name, firstOf(this.cell) + place));
    }
    return this.slots[place];
  }

  put(place, field) {
    if (place >= 0) {
      if (this.slots === null) this.slots = new Array(this.shape.size);
      this.slots[place] = field;
    } else if (this.added === null) {
      this.added = new AddedFields(field);
    } else {
      this.added.put(field);
    }
  }

  assign(name, value) {
    if (typeof name !== "string") throw new TypeError("a field's name must be a string");
    const field = lastRead !== null && lastRead.value === value ? lastRead.copy(name) : traced(name, value);
    const place = this.placeOf(name);
    const old = place >= 0 ? this.slots && this.slots[place] : this.added && this.added.get(name);
    if (old) {
      field.replaces = old.replaces >= 0 ? old.replaces : old.cell;
      if (old.edits !== null) field.edits = new Map([...old.edits, ...(field.edits || [])]);
    } else if (place >= 0) {
      field.replaces = firstOf(this.cell) + place;
    }
    this.put(place, field);
    return true;
  }

  remove(name) {
    const place = this.placeOf(name);
    if (place >= 0) this.put(place, REMOVED);
    else if (this.added !== null) this.added.delete(name);
    return true;
  }
}

const rowTraps = {
  get(row, name, receiver) {
    if (name === ROW) return row;
    const field = row.field(name);
    return field === undefined ? Reflect.get(Object.prototype, name, receiver) : note(field);
  },
  set: (row, name, value) => row.assign(name, value),
  has: (row, name) => row.has(name) || name in Object.prototype,
  deleteProperty: (row, name) => row.remove(name),
  ownKeys: (row) => row.names(),
  getOwnPropertyDescriptor(row, name) {
    const field = row.field(name);
    return field && { value: field.value, writable: true, enumerable: true, configurable: true };
  },
  defineProperty: (row, name, descriptor) => "value" in descriptor && row.assign(name, descriptor.value),
  getPrototypeOf: () => Object.prototype,
  setPrototypeOf: () => false,
  preventExtensions: () => false,
};

/** The Row behind an object, if it is a map of the record. */
const rowOf = (object) => object[ROW];

/** A member of an ordinary object or array. `began` is the Field that stood in its place at first, if any. */
function memberOf(container, key, began) {
  const value = container[key];
  let field = began;
  if (began === undefined || !Object.is(began.value, value)) {
    field = traced(key, value);
    if (began !== undefined && field.cell < 0) field.replaces = began.cell;
  }
  const edits = plainEdits !== null && plainEdits.has(container) ? plainEdits.get(container).get(key) : undefined;
  return edits === undefined ? field : withEdits(field, edits);
}

function withEdits(field, edits) {
  return Object.assign(field.copy(field.key), { edits, replaces: field.replaces, isNoted: false });
}

function setEdits(container, field, edits) {
  const row = rowOf(container);
  if (row !== undefined) {
    row.put(row.placeOf(field.key), withEdits(field, edits));
  } else {
    if (plainEdits === null) plainEdits = new Map();
    entryIn(plainEdits, container).set(field.key, edits);
  }
}
