meta:
  id: buoy
  endian: be
  encoding: ASCII
seq:
  - id: station
    type: strz
  - id: datum
    type: s2
    doc: Of the levels, in centimetres.
  - id: reports
    type: report
    repeat: eos
types:
  report:
    seq:
      - id: magic
        contents: [0xB0, 0x7A]
      - id: kind
        type: u1
        enum: kinds
      - id: len_body
        type: u1
      - id: body
        size: len_body
        type:
          switch-on: kind
          cases:
            kinds::tide: tide
            kinds::note: str
  tide:
    seq:
      - id: level
        type: s2
    instances:
      metres:
        value: (level + _root.datum) / 100.0
enums:
  kinds:
    1: tide
    2: note
