pipeline: to-avro.yaml
cases:
  - name: the precision of Cost, not its size, decides where a product goes
    input:
      products:
        text: |
          {"header": {}, "value": {"type": "MAP", "value": {
            "Cost": {"type": "DECIMAL", "value": "1.50", "attributes": {"precision": "8", "scale": "2"}}}}}
          {"header": {}, "value": {"type": "MAP", "value": {
            "Cost": {"type": "DECIMAL", "value": "12.50", "attributes": {"precision": "7", "scale": "2"}}}}}
    expect:
      wide:
        rows:
          - {Cost: 1.50, Price: 1.8750}
      rest:
        text: |
          {"Cost":12.50,"Price":15.6250}
