pipeline:
  id: selector
  connectors:
    - {id: rows, type: source, plugin: file, settings: {path: a}}
    - {id: events, type: source, plugin: file, settings: {path: b}}
    - {id: large, type: destination, plugin: log, inputs: [route.large, only.large]}
    - {id: even, type: destination, plugin: log, inputs: [route.even]}
    - {id: rest, type: destination, plugin: log, inputs: [route.default, only.default]}
  processors:
    - {id: route, plugin: selector, inputs: [rows], settings: {outputs: {large: "${n > 10}", even: "${id % 2 == 0}"}}}
    - {id: only, plugin: selector, inputs: [events], settings: {events: true, outputs: {large: "${n > 10}"}}}

cases:
  - name: a record goes to every output that holds, else to default; null is false
    input:
      rows: {rows: [{id: 2, n: 11}, {id: 1, n: 11}, {id: 1, n: 10}, {id: 1, n: null}]}
    expect:
      large: {rows: [{id: 2, n: 11}, {id: 1, n: 11}]}
      even: {rows: [{id: 2, n: 11}]}
      rest: {rows: [{id: 1, n: 10}, {id: 1, n: null}]}

  - name: a record on which a later condition fails has gone nowhere
    input:
      rows: {rows: [{id: x, n: 11}]}
    failures:
      - {step: route, message: 'output "even" = "${id % 2 == 0}": the text is not a number'}

  - name: an update enters one output as a create and leaves another as a delete
    input:
      rows: {records: [{operation: update, key: {id: 1}, payload: {before: {id: 1, n: 5}, after: {id: 1, n: 50}}}]}
    expect:
      large: {records: [{operation: create, key: {id: 1}, payload: {before: null, after: {id: 1, n: 50}}}]}
      rest: {records: [{operation: delete, key: {id: 1}, payload: {before: {id: 1, n: 5}, after: null}}]}

  - name: an update within an output stays one
    input:
      rows: {records: [{operation: update, key: {id: 1}, payload: {before: {id: 1, n: 20}, after: {id: 1, n: 50}}}]}
    expect:
      large: {records: [{operation: update, payload: {before: {id: 1, n: 20}, after: {id: 1, n: 50}}}]}

  - name: a row that leaves under a new key is deleted by its old one
    input:
      rows: {records: [{operation: update, key: {id: 3}, payload: {before: {id: 2, n: 5}, after: {id: 3, n: 5}}}]}
    expect:
      even: {records: [{operation: delete, key: {id: 2}}]}
      rest: {records: [{operation: create, key: {id: 3}}]}

  - name: with no old image, an update is deleted wherever it may have been
    input:
      rows: {records: [{operation: update, key: {id: 1}, payload: {after: {id: 1, n: 5}}}]}
    expect:
      large: {records: [{operation: delete, key: {id: 1}, payload: {before: null, after: null}}]}
      rest: {records: [{operation: update}]}

  - name: a delete goes where its row was, or to every output that it cannot rule out
    input:
      rows:
        records:
          - {operation: delete, key: {id: 1}, payload: {before: {id: 1, n: 50}}}
          - {operation: delete, key: {id: 3}}
          - {operation: delete, key: {id: 4}, metadata: {penstock.unknown.before: '["n"]'}, payload: {before: {id: 4}}}
          - {operation: delete, key: NQ==}
    expect:
      large: {records: [{key: {id: 1}}, {key: {id: 3}}, {key: {id: 4}}, {key: NQ==}]}
      even: {records: [{key: {id: 4}}, {key: NQ==}]}
      rest: {records: [{key: {id: 3}}, {key: NQ==}]}

  - name: a row that enters takes an unchanged column from its old image, or fails
    input:
      rows:
        records:
          - {operation: update, key: {id: 1}, metadata: {penstock.unknown.after: '["doc"]'},
             payload: {before: {id: 1, n: 5, doc: long}, after: {id: 1, n: 50}}}
          - {operation: update, key: {id: 3}, metadata: {penstock.unknown.after: '["doc"]'},
             payload: {before: {id: 3, n: 5}, after: {id: 3, n: 50}}}
    expect:
      large: {rows: [{id: 1, n: 50, doc: long}]}
      rest: {records: [{operation: delete, key: {id: 1}}]}
    failures:
      - {step: route, message: REPLICA IDENTITY FULL}

  - name: an update whose new row cannot be judged fails
    input:
      rows: {records: [{operation: update, key: {id: 1}, metadata: {penstock.unknown.after: '["n"]'}, payload: {after: {id: 1}}}]}
    failures:
      - {step: route, message: REPLICA IDENTITY FULL}

  - name: events and keyless changes are only routed
    input:
      events: {records: [{operation: update, key: {id: 1}, payload: {before: {n: 5}, after: {n: 50}}}]}
      rows: {records: [{operation: update, payload: {before: {id: 1, n: 5}, after: {id: 1, n: 50}}}]}
    expect:
      large: {records: [{operation: update}, {operation: update}]}

  - name: a truncate reaches every output
    input:
      rows: {records: [{operation: delete, metadata: {penstock.truncate: "true"}}]}
    expect:
      large: &truncate
        text: >
          {"position":null,"operation":"delete","metadata":{"penstock.truncate":"true"},"key":null,"payload":{"before":null,"after":null}}
      even: *truncate
      rest: *truncate
