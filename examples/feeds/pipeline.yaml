# PRICES_URL=postgres://user@host/database penstock run pipeline.yaml --once
version: "2.2"
pipelines:
  - id: feeds
    connectors:
      - id: supplier
        type: source
        plugin: file
        settings:
          path: supplier.xml
          format: xml
          xml: {delimiterElement: offer}
        attributes:
          - {name: sku, type: VARCHAR(20), key: true, expression: "/offer/'attr|sku'"}
          - {name: name, type: VARCHAR(80), expression: "/offer/name[0]/value"}
          - {name: price, type: "DECIMAL(12,2)", expression: "/offer/price[0]/value"}
          - {name: currency, type: CHAR(3), expression: "/offer/price[0]/'attr|currency'"}
          - {name: since, type: DATE, expression: "/offer/since[0]/value"}
          - {name: offer, active: false}
      - id: store
        type: source
        plugin: file
        settings: {path: store.csv, format: csv, decimalSeparator: ",", dateOrder: DMY}
        attributes:
          - {name: sku, type: VARCHAR(20), key: true}
          - {name: name, type: VARCHAR(80)}
          - {name: price, type: "DECIMAL(12,2)"}
          - {name: currency, type: CHAR(3)}
          - {name: since, type: DATE}
      - id: euro
        type: destination
        plugin: postgres
        inputs: [route.euro]
        settings: {url: "${PRICES_URL}", table: euro_prices}
      - id: other
        type: destination
        plugin: postgres
        inputs: [route.default]
        settings: {url: "${PRICES_URL}", table: other_prices}
    processors:
      - id: tag
        plugin: expression
        settings:
          fieldAttributes:
            /price:
              unit: ${currency}
      - id: route
        plugin: selector
        settings:
          outputs:
            euro: ${record:fieldAttribute('/price', 'unit') == 'EUR'}
