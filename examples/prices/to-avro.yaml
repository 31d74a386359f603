# The same steps from StreamSets' records to Avro. Each new precision of Price starts a file: wide.avro, wide.1.avro.
version: "2.2"
pipelines:
  - id: prices-to-avro
    connectors:
      - {id: products, type: source, plugin: file, settings: {path: products.sdc, format: sdc}}
      - {id: wide, type: destination, plugin: file, inputs: [route.wide], settings: {path: wide.avro, format: avro}}
      - {id: rest, type: destination, plugin: file, inputs: [route.default], settings: {path: "-", format: json}}
    processors:
      - id: price
        plugin: expression
        settings:
          fields:
            /Price: ${Cost * 1.25}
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
