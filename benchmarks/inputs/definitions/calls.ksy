{
  "meta": {"id": "call", "endian": "be", "encoding": "UTF-8"},
  "doc": "One flat type with conditions, which Kaitai reads faster than a switch between two types.",
  "seq": [
    {"id": "kind", "type": "u1"},
    {"id": "id", "type": "u8"},
    {"id": "start", "type": "u4"},
    {"id": "caller", "type": "strz", "size": 16},
    {"id": "callee", "type": "strz", "size": 16},
    {"id": "cell", "type": "strz", "size": 12, "if": "kind == 161"},
    {"id": "imsi", "type": "u8", "if": "kind == 161"},
    {"id": "duration", "type": "u4", "if": "kind == 161"},
    {"id": "charge", "type": "f8", "if": "kind == 161"},
    {"id": "length", "type": "u2", "if": "kind == 162"},
    {"id": "parts", "type": "u1", "if": "kind == 162"},
    {"id": "cause", "type": "u1"}
  ]
}
