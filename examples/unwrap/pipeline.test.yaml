pipeline: pipeline.yaml
cases:
  - name: a wrapped record becomes a row with all its digits
    input:
      wrapped:
        text: |
          {"operation":"create","metadata":{},"key":{"id":1},"payload":{"after":{"id":1,"price":1.10}}}
          {"operation":"delete","metadata":{},"key":{"id":1},"payload":{"before":{"id":1,"price":1.10}}}
    expect:
      rows:
        text: |
          {"id":1,"price":1.10,"op":"create"}
          {"id":1,"price":1.10,"op":"delete"}

  - name: a line that is no record fails, and the next gets through
    input:
      wrapped:
        text: |
          {"id":1}
          {"operation":"update","metadata":{},"key":{"id":2},"payload":{"after":{"id":2,"price":249.00}}}
    expect:
      rows:
        records:
          - {operation: update, key: {id: 2}, payload: {after: {id: 2, price: 249.00}}}
    failures:
      - {step: unwrap, message: no operation}
