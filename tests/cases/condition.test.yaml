pipeline:
  id: condition
  connectors:
    - id: metadata
      type: source
      plugin: file
      settings: {path: a, format: opencdc}
      processors:
        - id: decode
          plugin: json.decode
          condition: '{{ and (eq .Metadata.table "orders") (ne .Operation "snapshot") }}'
          settings: {field: .Payload.After.v}
    - id: printed
      type: source
      plugin: file
      settings: {path: b, format: json}
      processors: [{id: decode, plugin: json.decode, condition: "{{ .Payload.After.run }}", settings: {field: .Payload.After.v}}]
    - id: loop
      type: source
      plugin: file
      settings: {path: c, format: json}
      processors:
        - id: decode
          plugin: json.decode
          condition: |-
            {{- $total := 0 }}
            {{- range .Payload.After.prices }}{{ $total = add $total . }}{{ end }}
            {{- eq $total 0.3 }}
          settings: {field: .Payload.After.v}
    - id: tables
      type: source
      plugin: file
      settings: {path: d, format: opencdc}
      processors:
        - {id: decode, plugin: json.decode, tables: [orders], condition: "{{ .Payload.After.run }}", settings: {field: .Payload.After.v}}
    - {id: out, type: destination, plugin: log}

cases:
  - name: a record for which the condition is false passes unchanged and in order
    input:
      metadata:
        records:
          - {metadata: {table: users}, payload: {after: {v: "1"}}}
          - {metadata: {table: orders}, payload: {after: {v: "2"}}}
          - {payload: {after: {v: "3"}}}
          - {operation: snapshot, metadata: {table: orders}, payload: {after: {v: "4"}}}
    expect:
      out: {rows: [{v: "1"}, {v: 2}, {v: "3"}, {v: "4"}]}

  - name: the output may be any spelling of a boolean
    input:
      printed: {rows: [{run: T, v: "1"}, {run: 0, v: "2"}, {run: true, v: "3"}]}
    expect:
      out: {rows: [{run: T, v: 1}, {run: 0, v: "2"}, {run: true, v: 3}]}

  - name: other output and a missing field fail only their records
    input:
      printed: {rows: [{run: "true\n", v: "1"}, {v: "2"}, {run: 1, v: "3"}]}
    expect:
      out: {rows: [{run: 1, v: 3}]}
    failures:
      - {step: decode, message: not true or false}
      - {step: decode, message: is missing or null}

  - name: variables start afresh for each record, and sums are exact
    input:
      loop: {rows: [{prices: [0.1, 0.2], v: "1"}, {prices: [0.1], v: "2"}, {prices: [0.30], v: "3"}]}
    expect:
      out: {rows: [{prices: [0.1, 0.2], v: 1}, {prices: [0.1], v: "2"}, {prices: [0.30], v: 3}]}

  - name: the condition is tried only on the named tables
    input:
      tables:
        records:
          - {metadata: {opencdc.collection: users}, payload: {after: {v: "1"}}}
          - {metadata: {opencdc.collection: public.ORDERS}, payload: {after: {run: true, v: "2"}}}
          - {metadata: {opencdc.collection: orders}, payload: {after: {run: false, v: "3"}}}
    expect:
      out: {rows: [{v: "1"}, {run: true, v: 2}, {run: false, v: "3"}]}
