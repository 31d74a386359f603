pipeline:
  id: csv
  connectors:
    - {id: csv, type: source, plugin: file, settings: {path: a, format: csv}}
    - {id: json, type: source, plugin: file, settings: {path: b, format: json}}
    - {id: as-json, type: destination, plugin: file, inputs: [csv], settings: {path: c, format: json}}
    - {id: as-csv, type: destination, plugin: file, inputs: [json], settings: {path: d, format: csv}}

cases:
  - name: text stays text, and null is not empty text
    input:
      csv: {text: "a,b,c,d\n007,NA,,\"\"\n"}
    expect:
      as-json:
        rows: [{a: "007", b: NA, c: null, d: ""}]

  - name: quotes hold separators, line breaks and doubled quotes, and a stray one is text
    input:
      csv:
        text: |
          "a,b",c
          "one
          ""two""",5" pipe
    expect:
      as-json:
        rows: [{"a,b": "one\n\"two\"", c: 5" pipe}]

  - name: short and long rows fail alone
    input:
      csv: {text: "a,b\n1,2\n3\n4,5,6\n7,8\n"}
    expect:
      as-json:
        rows: [{a: "1", b: "2"}, {a: "7", b: "8"}]
    failures:
      - {step: csv, message: the row has 1 cell}
      - {step: csv, message: the row has 3 cells}

  - name: values are written exactly
    input:
      json:
        text: |
          {"n":1.10,"big":123456789012345678901234567890,"yes":true,"none":null,"empty":"","list":[1,{"a":"b"}]}
    expect:
      as-csv:
        text: |
          n,big,yes,none,empty,list
          1.10,123456789012345678901234567890,true,,"","[1,{""a"":""b""}]"

  - name: formulas are written as text, and numbers are left alone
    input:
      json:
        text: |
          {"=a":"=1+1","b":"@x","c":"-2+3","d":"'=x","e":-5,"f":"-5.5","g":"'tis"}
    expect:
      as-csv:
        text: |
          '=a,b,c,d,e,f,g
          '=1+1,'@x,'-2+3,''=x,-5,-5.5,'tis

  - name: rows in another order or with fewer fields fit the header
    input:
      json:
        text: |
          {"a":1,"b":2}
          {"b":4,"a":3}
          {"b":5}
          {}
    expect:
      as-csv: {text: "a,b\n1,2\n3,4\n,5\n ,\n"}
