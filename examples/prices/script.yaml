version: "2.2"
pipelines:
  - id: prices-script
    status: running
    connectors:
      - {id: products, type: source, plugin: file, settings: {path: products.avro, format: avro}}
      - {id: wide, type: destination, plugin: file, inputs: [route.wide], settings: {path: wide-script.sdc, format: sdc}}
      - {id: rest, type: destination, plugin: file, inputs: [route.default], settings: {path: "-", format: json}}
    processors:
      - id: price
        plugin: custom.javascript
        settings:
          script: |
            function process(record) {
              const ofCost = (name) => Number(record.getFieldAttribute("/Cost", name));
              record.Payload.After.Price = record.getDecimal("/Cost").multiply("1.25");
              record.setFieldAttribute("/Price", "precision", ofCost("precision") + 3);
              record.setFieldAttribute("/Price", "scale", ofCost("scale") + 2);
              record.Metadata.priced = "yes";
              return record;
            }
      - id: route
        plugin: selector
        settings:
          outputs:
            wide: ${record:fieldAttribute('/Price', 'precision') > 10}
