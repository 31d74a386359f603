// Field attributes, by path on a record's current image.
/* global Kind, kindOf, attributesOf, firstOf, countOf, numberOf, textOf, ExactNumber, Decimal, Unknown, rowOf,
   memberOf, setEdits, isMutable, note */
/* exported FieldAccess */

const paths = new Map();

/** Names as strings, and indexes as numbers. */
function stepsOf(path) {
  if (!paths.has(path)) {
    if (paths.size > 1024) paths.clear();
    paths.set(path, JSON.parse(host("path", path)));
  }
  return paths.get(path);
}

function childOf(parent, step) {
  const container = parent.value;
  if (!isMutable(container) || container instanceof Uint8Array) return undefined;
  if (Array.isArray(container)) {
    const exists = typeof step === "number" && step < container.length;
    return exists ? memberOf(container, step, parent.items === null ? undefined : parent.items[step]) : undefined;
  }
  const name = typeof step === "number" ? Object.keys(container)[step] : step;
  if (rowOf(container) !== undefined) return rowOf(container).field(name);
  return Object.hasOwn(container, name) ? memberOf(container, name) : undefined;
}

/** Each attribute of a cell is three cells: its name, its text, and whether it outlasts the value. */
function addAttributes(attributes, cell, wasOverwritten) {
  const list = cell < 0 ? 0 : attributesOf(cell);
  if (list === 0) return;
  for (let at = firstOf(list); at < firstOf(list) + countOf(list); at += 3) {
    if (wasOverwritten && (numberOf(at + 2) === 0 || attributes.has(textOf(at)))) continue;
    attributes.set(textOf(at), textOf(at + 1));
  }
}

/** A path on a record. `roots` are the Fields that its Payload began with. */
class FieldAccess {
  constructor(record, roots, path) {
    this.path = path;
    this.container = record.Payload;
    const image = record.Operation === "delete" ? "Before" : "After";
    this.field = memberOf(this.container, image, roots[image]);
    for (const step of stepsOf(path)) {
      this.container = this.field.value;
      this.field = childOf(this.field, step);
      if (this.field === undefined) break;
    }
  }

  /** Null if the field is absent. */
  attributes() {
    if (this.field === undefined) return null;
    const { value, cell, replaces, edits } = this.field;
    const row = isMutable(value) ? rowOf(value) : undefined;
    const attributes = new Map();
    addAttributes(attributes, row === undefined ? cell : row.cell, false);
    addAttributes(attributes, replaces, true);
    for (const [name, text] of edits || []) {
      if (text === null) attributes.delete(name);
      else attributes.set(name, text);
    }
    return attributes;
  }

  attribute(name) {
    const attributes = this.attributes();
    return attributes !== null && attributes.has(String(name)) ? attributes.get(String(name)) : null;
  }

  set(name, value) {
    if (this.field === undefined) throw new TypeError(`there is no field ${this.path} to set an attribute on`);
    if (value === null || value === undefined) throw new TypeError(`attribute "${name}" of ${this.path} needs a value`);
    this.edit(name, String(value));
  }

  edit(name, text) {
    if (this.field === undefined) return;
    setEdits(this.container, this.field, new Map(this.field.edits).set(String(name), text));
  }

  value() {
    return note(this.field);
  }

  decimal() {
    if (this.field === undefined || this.field.value === null) return null;
    const { value, cell } = this.field;
    if (value === Unknown) return Unknown;
    return cell >= 0 && kindOf(cell) === Kind.exact ? new ExactNumber(textOf(cell)) : Decimal(value);
  }
}
