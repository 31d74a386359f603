version: "2.2"
pipelines:
  - id: prices
    connectors:
      - {id: products, type: source, plugin: file, settings: {path: products.avro, format: avro}}
      - {id: wide, type: destination, plugin: file, inputs: [route.wide], settings: {path: wide.sdc, format: sdc}}
      - {id: rest, type: destination, plugin: file, inputs: [route.default], settings: {path: "-", format: json}}
    processors:
      - id: price
        plugin: expression
        settings:
          fields:
            /Price: ${Cost * 1.25}      # or record:value('/Cost')
          fieldAttributes:
            /Price:
              precision: ${record:fieldAttribute('/Cost', 'precision') + 3}
              scale: ${record:fieldAttribute('/Cost', 'scale') + 2}
          headers:
            priced: "yes"
      - id: route
        plugin: selector
        settings:
          outputs:
            wide: ${record:fieldAttribute('/Price', 'precision') > 10}
