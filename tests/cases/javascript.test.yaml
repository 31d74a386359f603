pipeline:
  id: javascript
  connectors:
    - {id: in, type: source, plugin: file, settings: {path: in, format: json}}
    - {id: out, type: destination, plugin: file, settings: {path: out, format: json}}
  processors:
    - id: js
      plugin: custom.javascript
      settings:
        script: |
          const actions = {
            fail(row) { row.n = 2; return row.absent.name; },
            touch(row) { row.seen = Object.values(row).length; },
            move(row) { const {a, b} = row; delete row.a; row.b = a; row.c = b; row.d = {inner: [b]}; },
            spread(row, record) { record.Payload.After = {first: true, ...row}; },
            list(row) { row.items.reverse(); row.items.push(7); row.nested.deep.n += 1; },
            compute(row) { row.twice = row.price * 2; row.id += 1; row.label = `${row.city}: ${row.price}😀`; },
            lossy(row) { row.id += 1; },
            exact(row, record) {
              row.id = row.id.add(1);
              row.price = record.getDecimal("/cost").multiply("1.25");
              row.third = Decimal(1).divide(3).round(2, "HALF_UP");
              row.big = 2n ** 70n;
            },
            plain(row) {
              delete row.a;
              row.a = 3;
              const names = [];
              for (const name in row) names.push(name);
              row.facts = [names.join(), "b" in row, "z" in row, row.hasOwnProperty("b"), JSON.stringify(row)];
            },
            attributes(row, record) {
              row.made = {items: [1]};
              record.setFieldAttribute("/made/items[0]", "unit", "kg");
              record.sdcRecord.get("/a").setAttribute("scale", 2);
              record.setFieldAttribute("/a", "gone", "x");
              record.sdcRecord.get("/a").deleteAttribute("gone");
              row.b = row.a;
              row.made = [record.getFieldAttribute("/made/items[0]", "unit"), record.getFieldAttributes("/b"),
                          record.sdcRecord.get("/absent"), record.getFieldAttribute("/a", "gone")];
            },
            fresh(row) { const made = new Record(); made.Payload.After = StructuredData(); made.Payload.After.n = row.n; return made; },
            drop: () => null,
            cycle(row) { row.self = row; },
            deep(row) { for (let level = 0; level < 600; level++) row.n = [row.n]; },
            large(row) { row.n = Array(100).fill("x".repeat(1 << 20)); },
            surrogate(row) { row.n = "\ud800"; },
            code(row) { row.n = () => 1; },
            array(row, record) { record.Key = [1]; },
            object: () => ({}),
            operation(row, record) { record.Operation = "upsert"; },
            module: () => require("fs"),
          };
          function process(record) {
            const row = record.Payload.After;
            const action = actions[row.do];
            delete row.do;
            const result = action(row, record);
            return result === undefined ? record : result;
          }

cases:
  - name: values that are only read keep their digits and order
    input:
      in:
        text: |
          {"do":"touch","z":1.10,"2":123456789012345678901234567890,"1":9223372036854775807,"e":1e400,"n":null}
    expect:
      out:
        text: |
          {"z":1.10,"2":123456789012345678901234567890,"1":9223372036854775807,"e":1e400,"n":null,"seen":5}

  - name: values keep their digits when they are moved, copied or spread
    input:
      in:
        text: |
          {"do":"move","a":1.10,"b":2.500}
          {"do":"spread","a":1.10,"b":1.1,"c":9007199254740993}
          {"do":"list","items":[1.10,2.50,"x"],"nested":{"keep":0.10,"deep":{"n":1}}}
    expect:
      out:
        text: |
          {"b":1.10,"c":2.500,"d":{"inner":[2.500]}}
          {"first":true,"a":1.10,"b":1.1,"c":9007199254740993}
          {"items":["x",2.50,1.10,7],"nested":{"keep":0.10,"deep":{"n":2}}}

  - name: ordinary numbers take operators, and long ones refuse to lose digits
    input:
      in:
        rows:
          - {do: compute, id: 1, price: 997.40, city: Zürich😀}
          - {do: lossy, id: 9007199254740993}
          - {do: exact, id: 9007199254740993, cost: 12.50}
    expect:
      out:
        rows:
          - {id: 2, price: 997.40, city: Zürich😀, twice: 1994.8, label: "Zürich😀: 997.4😀"}
          - {id: 9007199254740994, cost: 12.50, price: 15.6250, third: 0.33, big: 1180591620717411303424}
    failures:
      - {step: js, message: "line 8: RangeError: a JavaScript number cannot hold all digits"}

  - name: a row behaves as a plain object
    input:
      in:
        text: |
          {"do":"plain","a":1,"b":9007199254740993}
    expect:
      out:
        text: |
          {"b":9007199254740993,"a":3,"facts":["b,a",true,false,true,"{\"b\":9007199254740993,\"a\":3}"]}

  - name: a script reads back the attributes that it set
    input:
      in:
        rows: [{do: attributes, a: 1}]
    expect:
      out:
        rows: [{a: 1, b: 1, made: [kg, {scale: "2"}, null, null]}]

  - name: an exception fails its record alone, and null drops one
    input:
      in:
        rows: [{do: fresh, n: 1.0}, {do: fail}, {do: drop}, {do: fresh, n: 2}]
    expect:
      out:
        rows: [{n: 1.0}, {n: 2}]
    failures:
      - {step: js, message: "line 2: TypeError"}

  - name: results that no record can hold are record errors
    input:
      in:
        rows: [{do: cycle}, {do: deep}, {do: large}, {do: surrogate}, {do: code}, {do: array}, {do: object},
               {do: operation}, {do: module}]
    failures:
      - {step: js, message: holds itself}
      - {step: js, message: limits.nesting}
      - {step: js, message: limits.record-bytes}
      - {step: js, message: lone surrogate}
      - {step: js, message: cannot hold a function}
      - {step: js, message: cannot store list as Key}
      - {step: js, message: must return the record}
      - {step: js, message: invalid operation}
      - {step: js, message: cannot read files}
