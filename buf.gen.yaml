version: v2
clean: true
plugins:
  - local: protoc-gen-es
    out: packages/protocol/src/generated
    opt: [target=ts, import_extension=ts, json_types=true]
