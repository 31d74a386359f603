# Where unwrap.opencdc finds the inner record. Each source has a step with another `field`.
pipeline:
  id: fields
  connectors:
    - id: after
      type: source
      plugin: file
      settings: {path: after}
      processors: [{id: unwrap, plugin: unwrap.opencdc}]
    - id: before
      type: source
      plugin: file
      settings: {path: before}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: ".Payload.Before"}}]
    - id: key
      type: source
      plugin: file
      settings: {path: key}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: ".Key"}}]
    - id: nested
      type: source
      plugin: file
      settings: {path: nested}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: ".Payload.After.inner"}}]
    - id: entry
      type: source
      plugin: file
      settings: {path: entry}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: ".Metadata.inner"}}]
    - id: record
      type: source
      plugin: file
      settings: {path: record}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: "."}}]
    - id: payload
      type: source
      plugin: file
      settings: {path: payload}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: ".Payload"}}]
    - id: metadata
      type: source
      plugin: file
      settings: {path: metadata}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: ".Metadata"}}]
    - id: position
      type: source
      plugin: file
      settings: {path: position}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: ".Position"}}]
    - id: operation
      type: source
      plugin: file
      settings: {path: operation}
      processors: [{id: unwrap, plugin: unwrap.opencdc, settings: {field: ".Operation"}}]
    - {id: out, type: destination, plugin: log}

cases:
  - name: raw data and strings are JSON text
    input:
      after:
        text: '{"operation":"create","metadata":{},"payload":{"after":{"n":1}}}'
      nested:
        rows: [{inner: '{"operation":"create","metadata":{},"payload":{"after":{"n":2}}}'}]
      entry:
        records: [{metadata: {inner: '{"operation":"create","metadata":{},"payload":{"after":{"n":3}}}'}}]
    expect:
      out: {rows: [{n: 1}, {n: 2}, {n: 3}]}

  - name: a string is never decoded from base64 first
    input:
      nested:
        rows: [{inner: eyJvcGVyYXRpb24iOiJjcmVhdGUiLCJtZXRhZGF0YSI6e30sInBheWxvYWQiOnt9fQ==}]
    failures:
      - {step: "nested:unwrap", message: failed to unmarshal raw data as JSON}

  - name: malformed text, empty text and what is not an object
    input:
      after:
        text: |
          {"operation":

          [1]
          null
    failures:
      - {step: unwrap, message: failed to unmarshal raw data as JSON}
      - {step: unwrap, message: "failed to unmarshal raw data as JSON: the text is empty"}
      - {step: unwrap, message: "failed to unmarshal raw data as JSON: expected an object"}
      - {step: unwrap, message: no operation}

  - name: structured data is used as it is, at a root or nested
    input:
      after:
        rows: [{operation: create, metadata: {}, payload: {after: {n: 1}}}]
      before:
        records: [{payload: {before: {operation: create, metadata: {}, payload: {after: {n: 2}}}}}]
      key:
        records: [{key: {operation: create, metadata: {}, payload: {after: {n: 3}}}}]
      nested:
        rows: [{inner: {operation: create, metadata: {}, payload: {after: {n: 4}}}}]
    expect:
      out: {rows: [{n: 1}, {n: 2}, {n: 3}, {n: 4}]}

  - name: null or missing
    input:
      after: {records: [{}]}
      nested: {rows: [{inner: null}, {other: 1}]}
    failures:
      - {step: "after:unwrap", message: field to unmarshal is nil}
      - {step: "nested:unwrap", message: field to unmarshal is nil}
      - {step: "nested:unwrap", message: field to unmarshal is nil}

  - name: a path through raw data
    input:
      nested: {text: '{"inner":{}}'}
    failures:
      - {step: unwrap, message: failed resolving record reference}

  - name: a number, boolean or list
    input:
      nested: {rows: [{inner: 1}, {inner: true}, {inner: []}]}
    failures:
      - {step: unwrap, message: unexpected data type integer}
      - {step: unwrap, message: unexpected data type boolean}
      - {step: unwrap, message: unexpected data type list}

  - name: parts of a record that hold no data
    input:
      record: {text: x}
      payload: {text: x}
      metadata: {text: x}
      position: {text: x}
      operation: {text: x}
    failures:
      - {step: "record:unwrap", message: unexpected data type}
      - {step: "payload:unwrap", message: unexpected data type}
      - {step: "metadata:unwrap", message: unexpected data type}
      - {step: "position:unwrap", message: unexpected data type}
      - {step: "operation:unwrap", message: unexpected data type}
