version: "2.2"
pipelines:
  - id: p
    connectors:
      - {id: in, type: source, plugin: file, settings: {path: in.txt, format: json}}
      - {id: out, type: destination, plugin: file, settings: {path: out.txt, format: json}}
    dead-letter-queue: {window-size: 5, window-nack-threshold: 1}
