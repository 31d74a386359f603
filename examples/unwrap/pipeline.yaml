version: "2.2"
pipelines:
  - id: unwrap
    status: running
    connectors:
      - id: wrapped
        type: source
        plugin: file
        settings:
          path: wrapped.jsonl
      - id: rows
        type: destination
        plugin: file
        settings:
          path: "-"
          format: json
          json.operationField: op
    processors:
      - id: unwrap
        plugin: unwrap.opencdc
