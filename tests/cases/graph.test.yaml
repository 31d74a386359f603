pipeline:
  id: graph
  connectors:
    - {id: left, type: source, plugin: file, settings: {path: left, format: json}}
    - {id: right, type: source, plugin: file, settings: {path: right, format: json}}
    - {id: untouched, type: destination, plugin: log, inputs: [left]}
    - {id: rejoined, type: destination, plugin: log, inputs: [decode, encode]}
  processors:
    - {id: decode, plugin: json.decode, inputs: [left, right], settings: {field: .Payload.After.v}}
    - {id: encode, plugin: json.encode, inputs: [left], settings: {field: .Payload.After.v}}

cases:
  - name: each branch has its own copy, and they rejoin in source order
    input:
      left: {rows: [{v: "1"}, {v: "2"}, {v: "3"}]}
    expect:
      untouched: {rows: [{v: "1"}, {v: "2"}, {v: "3"}]}
      rejoined: {rows: [{v: 1}, {v: '"1"'}, {v: 2}, {v: '"2"'}, {v: 3}, {v: '"3"'}]}

  - name: a source reaches only what names it
    input:
      right: {rows: [{v: "1"}]}
    expect:
      rejoined: {rows: [{v: 1}]}

  - name: a failure on one branch leaves the others alone
    input:
      left: {rows: [{v: "{"}]}
    expect:
      untouched: {rows: [{v: "{"}]}
      rejoined: {rows: [{v: '"{"'}]}
    failures:
      - {step: decode, message: invalid JSON}
