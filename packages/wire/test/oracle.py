"""Writes calls with Apache's library. A line of JSON in, and a line of hex out for each dialect."""
import json
import struct
import sys

from thrift.Thrift import TMessageType, TType
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.protocol.TJSONProtocol import TJSONProtocol
from thrift.transport.THeaderTransport import (
    THeaderClientType,
    THeaderSubprotocolID,
    THeaderTransformID,
    THeaderTransport,
)
from thrift.transport.TTransport import TFramedTransport, TMemoryBuffer

SCALARS = {
    "bool": (TType.BOOL, "writeBool", bool),
    "i8": (TType.BYTE, "writeByte", int),
    "i16": (TType.I16, "writeI16", int),
    "i32": (TType.I32, "writeI32", int),
    "i64": (TType.I64, "writeI64", int),
    "double": (TType.DOUBLE, "writeDouble", lambda bits: struct.unpack(">d", bytes.fromhex(bits))[0]),
    "string": (TType.STRING, "writeString", str),
    "binary": (TType.STRING, "writeBinary", bytes.fromhex),
}
COMPOUNDS = {"list": TType.LIST, "set": TType.SET, "map": TType.MAP, "struct": TType.STRUCT}


def code(kind):
    return COMPOUNDS.get(kind) or SCALARS[kind][0]


def write(out, node):
    kind, value = node["kind"], node["value"]
    if kind in SCALARS:
        _, method, parse = SCALARS[kind]
        getattr(out, method)(parse(value))
    elif kind == "struct":
        out.writeStructBegin("")
        for field_id, field in value:
            out.writeFieldBegin("", code(field["kind"]), field_id)
            write(out, field)
            out.writeFieldEnd()
        out.writeFieldStop()
        out.writeStructEnd()
    else:
        getattr(out, f"write{kind.title()}Begin")(*map(code, node["of"]), len(value))
        for entry in value:
            for part in entry:
                write(out, part)
        getattr(out, f"write{kind.title()}End")()


def message(call, dialect):
    transport = memory = TMemoryBuffer()
    compact = dialect["protocol"] == "compact"
    if dialect["transport"].startswith("framed"):
        transport = TFramedTransport(memory)
    if dialect["transport"].endswith("header"):
        inner = THeaderSubprotocolID.COMPACT if compact else THeaderSubprotocolID.BINARY
        transport = THeaderTransport(transport, [THeaderClientType.HEADERS], inner)
        transport.sequence_id = call["seqId"]
        for key, value in dialect["entries"]:
            transport.set_header(key.encode(), value.encode())
        if dialect.get("compression"):
            transport.add_transform(THeaderTransformID.ZLIB)
    if compact:
        out = TCompactProtocol(transport)
    elif dialect["protocol"] == "json":
        out = TJSONProtocol(transport)
    else:
        out = TBinaryProtocol(transport, strictWrite=dialect["strict"])
    out.writeMessageBegin("f", TMessageType.CALL, call["seqId"])
    write(out, call["args"])
    out.writeMessageEnd()
    transport.flush()
    return memory.getvalue().hex()


for line in sys.stdin:
    request = json.loads(line)
    for each in request["dialects"]:
        print(message(request, each))
