pipeline:
  id: formats
  connectors:
    - {id: lines, type: source, plugin: file, settings: {path: a}}
    - {id: json, type: source, plugin: file, settings: {path: b, format: json}}
    - {id: changes, type: source, plugin: file, settings: {path: c, format: opencdc}}
    - {id: as-lines, type: destination, plugin: file, inputs: [lines], settings: {path: d, format: lines}}
    - {id: as-json, type: destination, plugin: file, inputs: [json], settings: {path: e, format: json}}
    - {id: as-opencdc, type: destination, plugin: file, inputs: [changes], settings: {path: f}}
    - id: with-operation
      type: destination
      plugin: file
      inputs: [changes]
      settings: {path: g, format: json, json: {operationField: op}}

cases:
  - name: lines pass unparsed, with empty ones and carriage returns
    input:
      lines: {text: "{ broken\r\n\nlast"}
    expect:
      as-lines: {text: "{ broken\r\n\nlast\n"}

  - name: a line's key is its number and its position the byte past it
    input:
      lines: {text: "a\nb\n"}
    expect:
      as-lines:
        records:
          - {position: Mg==, key: MQ==, operation: create}
          - {position: NA==, key: Mg==, operation: create}

  - name: a line cannot hold fields, a newline or a delete
    input:
      lines:
        records: [{payload: {after: {a: 1}}}, {payload: {after: YQpi}}, {operation: delete}]
    failures:
      - {step: as-lines, message: holds no raw data}
      - {step: as-lines, message: holds a newline}
      - {step: as-lines, message: deleted}

  - name: JSON keeps the order of fields and the digits of numbers
    input:
      json:
        text: |
          {"z": 9007199254740993, "a": 1046.8333333333335, "m": [0.10, -0, 1E+2], "s": "<\u00e9>"}
    expect:
      as-json:
        text: |
          {"z":9007199254740993,"a":1046.8333333333335,"m":[0.10,-0,1E+2],"s":"<é>"}

  - name: JSON over several lines and in a top-level array
    input:
      json:
        text: |
          {
            "n": 1
          }
          [{"n": 2}, 3,
           {"n": 4}]
    expect:
      as-json: {rows: [{n: 1}, {n: 2}, {n: 4}]}
    failures:
      - {step: json, message: must be a JSON object}

  - name: a broken line of JSON spares its neighbours
    input:
      json:
        text: |
          {"n":1}
          {"n":

          {"n":2}
          [INFO] not JSON
          {"n":3,"n":4}
          {"n":5}
    expect:
      as-json: {rows: [{n: 1}, {n: 2}, {n: 5}]}
    failures:
      - {step: json, message: invalid JSON}
      - {step: json, message: invalid JSON}
      - {step: json, message: appears twice}

  - name: a JSON row cannot be a delete or raw data
    input:
      json:
        records: [{operation: delete, payload: {before: {n: 1}}}, {payload: {after: aGk=}}]
    failures:
      - {step: as-json, message: set operationField}
      - {step: as-json, message: raw bytes}

  - name: OpenCDC is written with sorted keys, and a delete with no image as its key
    input:
      changes:
        text: |
          {"payload":{"after":{"z":0.10,"a":"&"}},"metadata":{"b":"","a":""},"operation":"update"}

          {"operation":"delete","metadata":{},"key":{"id":1},"payload":{}}
    expect:
      as-opencdc:
        text: |
          {"position":"ODk=","operation":"update","metadata":{"a":"","b":""},"key":null,"payload":{"before":null,"after":{"a":"\u0026","z":0.10}}}
          {"position":"MTU1","operation":"delete","metadata":{},"key":{"id":1},"payload":{"before":null,"after":null}}
      with-operation:
        text: |
          {"z":0.10,"a":"&","op":"update"}
          {"id":1,"op":"delete"}

  - name: truncates and unknown columns
    input:
      changes:
        records:
          - {operation: delete, metadata: {penstock.truncate: "true"}}
          - {operation: update, metadata: {penstock.unknown.after: '["large"]'}, payload: {after: {id: 1}}}
    expect:
      as-opencdc:
        records:
          - {operation: delete, metadata: {penstock.truncate: "true"}, key: null}
          - {metadata: {penstock.unknown.after: '["large"]'}, payload: {after: {id: 1}}}
      with-operation:
        text: |
          {"op":"truncate"}
    failures:
      - {step: with-operation, message: field /large is unknown}
