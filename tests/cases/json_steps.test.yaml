pipeline:
  id: json
  connectors:
    - id: decode-root
      type: source
      plugin: file
      settings: {path: a}
      processors: [{id: decode, plugin: json.decode, settings: {field: .Payload.After}}]
    - id: decode-field
      type: source
      plugin: file
      settings: {path: b, format: json}
      processors: [{id: decode, plugin: json.decode, settings: {field: .Payload.After.v}}]
    - id: encode-root
      type: source
      plugin: file
      settings: {path: c}
      processors: [{id: encode, plugin: json.encode, settings: {field: .Payload.After}}]
    - id: encode-field
      type: source
      plugin: file
      settings: {path: d, format: json}
      processors: [{id: encode, plugin: json.encode, settings: {field: .Payload.After.v}}]
    - {id: out, type: destination, plugin: log}

cases:
  - name: an image decodes to an object, raw data or nothing
    input:
      decode-root:
        text: |
          {"n": 1.10}
          "hi"
          null

    expect:
      out:
        records:
          - payload: {after: {n: 1.10}}
          - payload: {after: aGk=}
          - payload: {after: null}

  - name: an image cannot be a list, number or boolean, nor have text after it
    input:
      decode-root:
        text: |
          [1]
          1
          true
          {} {}
    failures:
      - {step: decode, message: cannot store list}
      - {step: decode, message: cannot store integer}
      - {step: decode, message: cannot store boolean}
      - {step: decode, message: more text follows the value}

  - name: a field decodes to any value, and empty text to null
    input:
      decode-field:
        rows: [{v: "[1, 2.50]"}, {v: "true"}, {v: '"\u00e9"'}, {v: "123456789012345678901234567890"}, {v: ""}]
    expect:
      out:
        rows: [{v: [1, 2.50]}, {v: true}, {v: é}, {v: 123456789012345678901234567890}, {v: null}]

  - name: decoding leaves an object, null or missing field alone, and refuses other types
    input:
      decode-field:
        rows: [{v: {a: 1}}, {v: 1}, {v: null}, {v: []}, {}]
    expect:
      out:
        rows: [{v: {a: 1}}, {v: null}, {}]
    failures:
      - {step: decode, message: holds integer}
      - {step: decode, message: holds list}

  - name: an image encodes to raw data, and raw data to quoted base64
    input:
      encode-root:
        records: [{payload: {after: {a: 1}}}, {payload: {after: aGk=}}, {}]
    expect:
      out:
        records:
          - payload: {after: eyJhIjoxfQ==}
          - payload: {after: ImFHaz0i}
          - payload: {after: null}

  - name: a field encodes to text with sorted keys, unless it is null or missing
    input:
      encode-field:
        rows: [{v: {b: 0.10, a: "<"}}, {v: x}, {v: null}, {}]
    expect:
      out:
        rows: [{v: '{"a":"\u003c","b":0.10}'}, {v: '"x"'}, {v: null}, {}]

  - name: editing one field changes no digit of the others
    input:
      decode-field:
        text: '{"id":9007199254740993,"mean":1046.8333333333335,"price":0.10,"v":"1"}'
      encode-field:
        text: '{"id":9007199254740993,"mean":1046.8333333333335,"price":0.10,"v":1}'
    expect:
      out:
        rows:
          - {id: 9007199254740993, mean: 1046.8333333333335, price: 0.10, v: 1}
          - {id: 9007199254740993, mean: 1046.8333333333335, price: 0.10, v: "1"}
