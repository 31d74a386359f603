version: "2.2"
pipelines:
  - id: shop
    connectors:
      - {id: shop, type: source, plugin: postgres, settings: {url: "${SHOP_URL}", tables: [customers, orders]}}
      - {id: reports, type: destination, plugin: postgres, settings: {url: "${REPORTS_URL}"}}
    processors:
      - id: gross
        plugin: expression
        tables: [orders]
        settings:
          fields:
            /gross: ${net * 1.19}
