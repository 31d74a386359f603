pipeline:
  id: partial
  connectors:
    - id: conditional
      type: source
      plugin: file
      settings: {path: a}
      processors: [{id: mask, plugin: expression, settings: {fields: {/email: "${country == 'DE' ? 'x' : email}"}}}]
    - id: sibling
      type: source
      plugin: file
      settings: {path: b}
      processors:
        - {id: pick, plugin: expression, settings: {fields: {"/email[${f:hasSiblingWithValue('country', 'DE')}]": x}}}
    - id: header
      type: source
      plugin: file
      settings: {path: c}
      processors: [{id: all, plugin: expression, settings: {fields: {"/*": x}, headers: {who: "${email}"}}}]
    - id: routed
      type: source
      plugin: file
      settings: {path: d}
      processors: [{id: rank, plugin: expression, settings: {fields: {/vip: "${total > 100}"}}}]
    - {id: out, type: destination, plugin: log, inputs: [conditional, sibling, header]}
    - {id: vip, type: destination, plugin: log, inputs: [route.vip]}
    - {id: wide, type: destination, plugin: log, inputs: [route.wide]}
    - {id: noted, type: destination, plugin: log, inputs: [route.noted]}
    - {id: german, type: destination, plugin: log, inputs: [route.german]}
  processors:
    - id: route
      plugin: selector
      inputs: [routed]
      discard: [default]
      settings:
        outputs:
          vip: ${vip}
          wide: ${record:fieldAttribute('/total', 'precision') > 10}
          noted: ${record:exists('/note')}
          german: ${record:value('/').country == 'DE'}

cases:
  - name: a key whose mask depends on a column that the old image lacks fails, and does not pass in clear
    input:
      conditional: &deletes
        records:
          - {operation: delete, key: {email: a@b}, payload: {before: {email: a@b}}}
          - {operation: delete, key: {email: a@b}}
      sibling: *deletes
    failures:
      - {step: mask, message: REPLICA IDENTITY FULL}
      - {step: mask, message: REPLICA IDENTITY FULL}
      - {step: pick, message: REPLICA IDENTITY FULL}
      - {step: pick, message: REPLICA IDENTITY FULL}

  - name: a header sees the masked key of a delete, and a wildcard on raw data is an error
    input:
      header: {records: [{operation: delete, key: {email: a@b}}, {payload: {after: YUBi}}]}
    expect:
      out: {records: [{key: {email: x}, metadata: {who: x}}]}
    failures:
      - {step: all, message: raw bytes}

  - name: no column is made up for an old image, so its delete reaches every output that it may concern
    input:
      routed: {records: [{operation: delete, key: {id: 1}, payload: {before: {id: 1}}}]}
    expect:
      vip: &delete {records: [{operation: delete, payload: {before: {id: 1}, after: null}}]}
      wide: *delete
      noted: *delete
      german: *delete
