# How unwrap.opencdc reads the inner record, and what it makes of it.
pipeline:
  id: members
  connectors:
    - {id: in, type: source, plugin: file, settings: {path: in}}
    - {id: out, type: destination, plugin: file, settings: {path: out}}
  processors:
    - {id: unwrap, plugin: unwrap.opencdc}

cases:
  - name: an operation by name or number, whatever the payload holds
    input:
      in:
        text: |
          {"operation":"create","metadata":{},"payload":{}}
          {"operation":"update","metadata":{},"payload":{}}
          {"operation":"delete","metadata":{},"payload":{"after":{}}}
          {"operation":"snapshot","metadata":{},"payload":{}}
          {"operation":"1","metadata":{},"payload":{}}
          {"operation":"4","metadata":{},"payload":{}}
          {"operation":"Operation(2)","metadata":{},"payload":{}}
    expect:
      out:
        records:
          - {operation: create}
          - {operation: update}
          - {operation: delete, payload: {before: null, after: {}}}
          - {operation: snapshot}
          - {operation: create}
          - {operation: snapshot}
          - {operation: update}

  - name: a bad operation, which is found before all else
    input:
      in:
        text: |
          {"Operation":"create"}
          {"operation":null}
          {"operation":{}}
          {"operation":1}
          {"operation":"CREATE"}
          {"operation":""}
          {"operation":"0"}
          {"operation":"9"}
          {"operation":"Operation(9)"}
    failures:
      - {step: unwrap, message: "failed unmarshalling record: failed unmarshalling operation: no operation"}
      - {step: unwrap, message: "operation: expected text, got null"}
      - {step: unwrap, message: "operation: expected text, got map"}
      - {step: unwrap, message: "operation: expected text, got integer"}
      - {step: unwrap, message: invalid operation "CREATE"}
      - {step: unwrap, message: invalid operation ""}
      - {step: unwrap, message: invalid operation "0"}
      - {step: unwrap, message: invalid operation "9"}
      - {step: unwrap, message: invalid operation "Operation(9)"}

  - name: bad metadata, which is found before a bad key
    input:
      in:
        text: |
          {"operation":"create","key":1}
          {"operation":"create","metadata":"x","key":1}
          {"operation":"create","metadata":[],"key":1}
    failures:
      - {step: unwrap, message: "failed unmarshalling metadata: no metadata"}
      - {step: unwrap, message: "metadata: expected an object, got text"}
      - {step: unwrap, message: "metadata: expected an object, got list"}

  - name: metadata values become text, and null metadata is empty
    input:
      in:
        text: |
          {"operation":"create","metadata":null,"payload":{}}
          {"operation":"create","metadata":{"t":true,"i":12,"f":1.5,"at":1706028953595546000},"payload":{}}
          {"operation":"create","metadata":{"none":null,"map":{"a":1},"list":[1,"x"]},"payload":{}}
    expect:
      out:
        records:
          - metadata: {}
          - metadata: {t: "true", i: "12", f: "1.5", at: "1706028953595546000"}
          - metadata: {map: '{"a":1}', list: '[1,"x"]'}

  - name: metadata that names a schema passes through
    input:
      in:
        rows:
          - operation: create
            metadata: {opencdc.payload.schema.subject: elsewhere, opencdc.payload.schema.version: "3"}
            payload: {after: {n: 1}}
    expect:
      out:
        records:
          - metadata: {opencdc.payload.schema.subject: elsewhere, opencdc.payload.schema.version: "3"}
            payload: {after: {n: 1}}

  - name: the key and images are absent, raw or structured
    input:
      in:
        text: |
          {"operation":"update","metadata":{},"payload":{}}
          {"operation":"update","metadata":{},"key":null,"payload":{"before":null,"after":null}}
          {"operation":"update","metadata":{},"key":"test","payload":{"before":"","after":"eyJh\r\nIjoxfQ=="}}
          {"operation":"update","metadata":{},"key":{"id":1},"payload":{"before":{},"after":{"s":"aGk="}}}
    expect:
      out:
        records:
          - {key: null, payload: {before: null, after: null}}
          - {key: null, payload: {before: null, after: null}}
          - {key: test, payload: {before: "", after: eyJhIjoxfQ==}}
          - {key: {id: 1}, payload: {before: {}, after: {s: aGk=}}}

  - name: a bad key, which is found before a bad payload
    input:
      in:
        text: |
          {"operation":"create","metadata":{},"key":"hello"}
          {"operation":"create","metadata":{},"key":"aGk"}
          {"operation":"create","metadata":{},"key":1}
    failures:
      - {step: unwrap, message: "failed unmarshalling key: the text is not padded base64"}
      - {step: unwrap, message: "key: the text is not padded base64"}
      - {step: unwrap, message: "key: expected an object, base64 text or null, got integer"}

  - name: a bad payload or image
    input:
      in:
        text: |
          {"operation":"create","metadata":{}}
          {"operation":"create","metadata":{},"payload":null}
          {"operation":"create","metadata":{},"payload":"e30="}
          {"operation":"create","metadata":{},"payload":[]}
          {"operation":"create","metadata":{},"payload":{"after":1,"before":"hello"}}
          {"operation":"create","metadata":{},"payload":{"before":true}}
          {"operation":"create","metadata":{},"payload":{"after":"hello"}}
          {"operation":"create","metadata":{},"payload":{"after":[]}}
    failures:
      - {step: unwrap, message: "failed unmarshalling payload: no payload"}
      - {step: unwrap, message: "payload: expected an object, got null"}
      - {step: unwrap, message: "payload: expected an object, got text"}
      - {step: unwrap, message: "payload: expected an object, got list"}
      - {step: unwrap, message: "payload.before: the text is not padded base64"}
      - {step: unwrap, message: "payload.before: expected an object, base64 text or null, got boolean"}
      - {step: unwrap, message: "payload.after: the text is not padded base64"}
      - {step: unwrap, message: "payload.after: expected an object, base64 text or null, got list"}

  - name: only the position stays the outer record's
    input:
      in:
        records:
          - position: b3V0ZXI=
            operation: snapshot
            metadata: {file.path: in, shared: outer}
            key: {outer: 1}
            payload:
              before: {outer: 1}
              after: {position: 5, extra: [1], operation: update, metadata: {shared: inner}, payload: {after: {n: 1}}}
    expect:
      out:
        text: |
          {"position":"b3V0ZXI=","operation":"update","metadata":{"shared":"inner"},"key":null,"payload":{"before":null,"after":{"n":1}}}

  - name: one level is unwrapped
    input:
      in:
        rows:
          - {operation: update, metadata: {}, payload: {after: {operation: delete, metadata: {}, payload: {}}}}
    expect:
      out:
        records:
          - {operation: update, payload: {after: {operation: delete, metadata: {}, payload: {}}}}

  - name: numbers keep their digits
    input:
      in:
        text: |
          {"operation":"create","metadata":{},"key":{"id":7819649577989235123},"payload":{"after":{"a":0.10,"b":1e400}}}
    expect:
      out:
        records:
          - {key: {id: 7819649577989235123}, payload: {after: {a: 0.10, b: 1e400}}}
