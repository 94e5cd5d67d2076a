meta:
  id: replay
  endian: le
  encoding: UTF-8
seq:
  - id: actions
    type: action
    repeat: eos
types:
  action:
    seq:
      - id: magic
        contents: [0xAC]
      - id: frame
        type: u4
      - id: player
        type: b3
      - id: queued
        type: b1
      - id: num_units
        type: b4
      - id: units
        type: u2
        repeat: expr
        repeat-expr: num_units
      - id: verb
        type: u1
        enum: verbs
      - id: argument
        type:
          switch-on: verb
          cases:
            verbs::move: point
            verbs::chat: chat
    instances:
      seconds:
        value: frame / 24.0
  point:
    seq:
      - id: x
        type: f4
      - id: y
        type: f4
  chat:
    seq:
      - id: text
        type: strz
enums:
  verbs:
    1: move
    2: chat
    3: stop
