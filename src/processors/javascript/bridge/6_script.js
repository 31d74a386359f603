// The globals that a script gets, and the two calls that the host makes.
/* global Verdict, progress, numberOf, forgetShapes, output, encodeUtf8, Decimal, Unknown, Field, fieldOf, memberOf,
   startRecord, hasPlainEdits, isMutable, writeField, writeInPlace, writeMetadata, FieldAccess */
/* exported entryPoints */

const operations = ["", "create", "update", "delete", "snapshot"];
const cellsPerRecord = 6;

let roots = {}; // The images of the record in work, as they came.

class ScriptRecord {
  constructor(position, operation, metadata, key, before, after) {
    this.Position = position;
    this.Operation = operation;
    this.Metadata = metadata;
    this.Key = key;
    this.Payload = { Before: before, After: after };
  }

  getDecimal(path) { return at(this, path).decimal(); }
  getFieldAttribute(path, name) { return at(this, path).attribute(name); }
  setFieldAttribute(path, name, value) { at(this, path).set(name, value); }
  removeFieldAttribute(path, name) { at(this, path).edit(name, null); }

  getFieldAttributes(path) {
    const attributes = at(this, path).attributes();
    return attributes && Object.fromEntries(attributes);
  }

  get sdcRecord() {
    const get = (path) => at(this, path).field === undefined ? null : {
      getValue: () => at(this, path).value(),
      getAttribute: (name) => this.getFieldAttribute(path, name),
      setAttribute: (name, value) => this.setFieldAttribute(path, name, value),
      deleteAttribute: (name) => this.removeFieldAttribute(path, name),
      getAttributes: () => (at(this, path).attributes().size === 0 ? null : this.getFieldAttributes(path)),
    };
    return { get };
  }
}

const at = (record, path) => new FieldAccess(record, roots, String(path));

/** One entry of the log, built by chained calls as in zerolog. */
class LogEntry {
  constructor(level) {
    this.level = level;
    this.members = [];
  }

  Any(name, value) {
    if (this.level < limits.logLevel) return this;
    this.members.push(`${name}=${typeof value === "string" ? value : JSON.stringify(value)}`);
    return this;
  }

  Err(error) { return this.Any("error", String(error)); }
  Send() { this.Msg(""); }
  Msgf(format, ...values) { this.Msg(format.replace(/%[+#]?[a-z]/g, () => String(values.shift()))); }

  Msg(message) {
    if (this.level < limits.logLevel) return;
    host("log", this.level, [String(message), ...this.members].join(" ").toWellFormed());
  }
}
for (const name of ["Str", "Int", "Int64", "Float64", "Bool", "Interface"]) {
  LogEntry.prototype[name] = LogEntry.prototype.Any;
}

Object.assign(globalThis, {
  Decimal,
  Unknown,
  Record: function () { return new ScriptRecord(null, "", {}, null, null, null); },
  StructuredData: function () { return {}; },
  RawData: function (source = "") {
    if (source instanceof Uint8Array || Array.isArray(source)) return Uint8Array.from(source);
    const text = String(source);
    const bytes = new Uint8Array(text.length * 3);
    return bytes.slice(0, encodeUtf8(text, bytes, 0));
  },
  logger: Object.fromEntries(
    ["Trace", "Debug", "Info", "Warn", "Error"].map((name, level) => [name, () => new LogEntry(level)])),
  require(name) {
    throw new Error(`require("${name}") is not available, since a script cannot read files; bundle the module into it`);
  },
});
// It would swallow what a script prints.
delete globalThis.console;

/** A root is data of its own: it neither inherits from the one that it replaces, nor from an equal primitive. */
function writeRoot(container, began, value) {
  if (value === began.value && !hasPlainEdits()) return writeInPlace(began);
  const field = memberOf(container, began.key, began);
  if (field === began) return writeInPlace(began);
  const root = isMutable(field.value) ? field.copy("") : new Field("", field.value, -1);
  root.edits = field.edits;
  writeField(root, 0);
}

function processRecord(process, cell) {
  startRecord();
  const position = fieldOf("Position", cell);
  const metadata = fieldOf("Metadata", cell + 2);
  const key = fieldOf("Key", cell + 3);
  roots = { Before: fieldOf("Before", cell + 4), After: fieldOf("After", cell + 5) };
  const given = operations[numberOf(cell + 1) | 0];
  const result = process(
    new ScriptRecord(position.value, given, metadata.value || {}, key.value, roots.Before.value, roots.After.value));
  if (result === null || result === undefined) return output.byte(Verdict.drop);
  if (!(result instanceof ScriptRecord)) {
    throw new TypeError("process must return the record that it was given, a Record(), or null");
  }
  const operation = result.Operation === given ? 0 : operations.indexOf(result.Operation);
  if (operation < 0) {
    throw new TypeError(`invalid operation "${result.Operation}"; use create, update, delete or snapshot`);
  }
  output.byte(Verdict.keep);
  output.byte(operation);
  writeRoot(result, position, result.Position);
  writeMetadata(result.Metadata, metadata);
  writeRoot(result, key, result.Key);
  writeRoot(result.Payload, roots.Before, result.Payload.Before);
  writeRoot(result.Payload, roots.After, result.Payload.After);
}

/** The line of the script, or 0, and what went wrong. */
function describe(thrown) {
  try {
    const frame = /(?:^|@)script:(\d+)/m.exec(thrown instanceof Error ? thrown.stack : "");
    const ownLine = thrown instanceof Error && thrown.sourceURL === "script" ? thrown.line : 0;
    const isPlain = typeof thrown === "object" && String(thrown) === "[object Object]";
    const message = isPlain ? JSON.stringify(thrown) : String(thrown);
    return { line: frame ? Number(frame[1]) : ownLine, message: message.slice(0, 1000).toWellFormed() };
  } catch (unprintable) {
    return { line: 0, message: "the script threw a value that cannot be printed" };
  }
}

function writeFailure(thrown) {
  const { line, message } = describe(thrown);
  const isOutOfMemory = /^(Range)?Error: (Out of memory|length too large)/.test(message);
  output.limit = Infinity;
  output.byte(isOutOfMemory ? Verdict.outOfMemory : Verdict.fail);
  output.word(line);
  output.text(message);
}

const entryPoints = {
  /** Reports what was thrown while the script was loaded. */
  fail(thrown) {
    output.at = 0;
    writeFailure(thrown);
  },

  /** Gives one verdict for each record, and stops early if the results take too much room. */
  run(process) {
    forgetShapes();
    output.at = 0;
    for (let index = 0; index < progress[0] && output.at < limits.resultBytes; index++) {
      const start = output.at;
      output.limit = start + limits.recordBytes;
      try {
        processRecord(process, index * cellsPerRecord);
      } catch (thrown) {
        output.at = start;
        writeFailure(thrown);
      }
      progress[2] = output.at;
      progress[1] = index + 1;
    }
  },
};
