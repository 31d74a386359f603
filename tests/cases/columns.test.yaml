pipeline:
  id: columns
  connectors:
    - id: orders
      type: source
      plugin: file
      settings: {path: a, format: json}
      attributes:
        - {name: region, type: CHAR(2), key: true}
        - {name: id, type: INTEGER, key: true}
        - {name: price, type: "DECIMAL(6,2)"}
        - {name: paid, type: BOOLEAN, notNull: true}
        - {name: card, active: false}
    - id: books
      type: source
      plugin: file
      settings: {path: b, format: json}
      attributes:
        - {name: title, type: VARCHAR(20), expression: "/book/title[0]/value"}
        - {name: copies, type: SMALLINT}
        - {name: price, type: "DECIMAL(8,2)", expression: "record:value('/book/price')"}
        - {name: worth, expression: "${price * copies}"}
        - {name: book, active: false}
    - id: changes
      type: source
      plugin: file
      settings: {path: c, format: opencdc}
      attributes:
        - {name: id, type: BIGINT}
        - {name: email, expression: "str:toLower(email)"}
        - {name: born, type: DATE}
    - {id: lines, type: source, plugin: file, settings: {path: d}, attributes: [{name: id}]}
    - id: nested
      type: source
      plugin: file
      settings: {path: e, format: json}
      attributes: [{name: whole, expression: "record:value('/')"}]
    - {id: out, type: destination, plugin: file, settings: {path: out, format: json, json: {operationField: op}}}

cases:
  - name: named columns are typed, others stay in their places, and an inactive one goes
    input:
      orders:
        text: |
          {"id":"007","zip":"007","region":"EU","card":"4111","paid":"Yes","price":1.5}
    expect:
      out:
        records:
          - key: {region: EU, id: 7}
            payload: {after: {id: 7, zip: "007", region: EU, paid: true, price: 1.50}}

  - name: rows with only declared columns all take the declared order, and an absent column is null
    input:
      orders:
        text: |
          {"paid":false,"id":1,"region":"US"}
          {" ID ":2,"Price":"3","paid":0,"REGION":"US"}
    expect:
      out:
        rows:
          - {region: US, id: 1, price: null, paid: false}
          - {region: US, id: 2, price: 3.00, paid: false}

  - name: an exact name wins, and a name that fits two fields is refused
    input:
      orders:
        rows:
          - {ID: x, id: 1, region: US, paid: true}
          - {ID: 1, Id: 2, region: US, paid: true}
    expect:
      out: {rows: [{ID: x, id: 1, region: US, paid: true, price: null}]}
    failures:
      - {step: orders, message: 'attribute "id" fits both'}

  - name: nothing is rounded, cut or left empty against the declaration, and a broken line spares the rest
    input:
      orders:
        text: |
          {"region":"EU","id":1,"paid":true,"price":1.005}
          {"region":"EU","id":1,"paid":true,"price":10000.00}
          {"region":"EU","id":2147483648,"paid":true}
          {"region":
          {"region":"EUR","id":1,"paid":true}
          {"region":"EU","id":1,"paid":" "}
          {"region":"EU","paid":true}
          {"region":"ÅÖ","id":-2147483648,"paid":true,"price":9999.990}
    expect:
      out: {rows: [{region: ÅÖ, id: -2147483648, price: 9999.99, paid: true}]}
    failures:
      - {step: orders, message: 'column "price": DECIMAL(6,2) would lose digits; declare a type'}
      - {step: orders, message: 'column "price": the value does not fit DECIMAL(6,2)'}
      - {step: orders, message: 'column "id": the value does not fit INTEGER'}
      - {step: orders, message: invalid JSON}
      - {step: orders, message: 'column "region": CHAR(2) would lose characters'}
      - {step: orders, message: 'column "paid": it is empty or absent, but is declared notNull'}
      - {step: orders, message: 'column "id": it is empty or absent, but is part of the key'}

  - name: expressions flatten, and see typed columns and earlier results
    input:
      books:
        rows:
          - {book: {title: [{value: Emma}], price: "7,5"}, copies: "3"}
          - {book: {}, copies: 1}
    expect:
      out:
        rows:
          - {title: Emma, copies: 3, price: 7.50, worth: 22.50}
          - {title: null, copies: 1, price: null, worth: null}

  - name: both images are typed, and so is the source's own key
    input:
      changes:
        records:
          - operation: update
            key: {id: "1", email: A@X}
            payload: {before: {id: "1", email: B@X, born: 31.01.2000}, after: {id: "1", email: A@X, born: ""}}
          - {operation: delete, key: {id: "2", email: C@X}}
    expect:
      out:
        records:
          - key: {id: 1, email: a@x}
            payload: {before: {id: 1, email: b@x, born: "2000-01-31"}, after: {id: 1, email: a@x, born: null}}
          - {key: {id: 2, email: c@x}}

  - name: a delete that has only a key gets the declared key
    input:
      orders:
        records:
          - {operation: delete, key: {id: "2", region: EU}}
          - {operation: delete, key: {id: "2"}}
    expect:
      out: {records: [{key: {region: EU, id: 2}}]}
    failures:
      - {step: orders, message: 'column "region": the key needs it'}

  - name: raw data has no columns
    input:
      lines: {text: "a\n"}
    failures:
      - {step: lines, message: give the source a format that has columns}

  - name: a column may hold the row as it stood
    input:
      nested: {rows: [{a: 1}]}
    expect:
      out: {rows: [{a: 1, whole: {a: 1, whole: null}}]}
