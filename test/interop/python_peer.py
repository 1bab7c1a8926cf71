"""Apache's Python library as server and client. peers.js describes the commands."""
import logging
import math
import ssl
import sys
import threading

from interop_common.ttypes import Colour, Missing, Point
from interop_exchange import Exchange, Newer
from interop_exchange.ttypes import Choice, Nothing, Refused, Sample, Tree
from thrift.protocol.TBinaryProtocol import TBinaryProtocolFactory
from thrift.protocol.TCompactProtocol import TCompactProtocolFactory
from thrift.protocol.THeaderProtocol import THeaderProtocolFactory
from thrift.protocol.TJSONProtocol import TJSONProtocolFactory
from thrift.protocol.TMultiplexedProtocol import TMultiplexedProtocol
from thrift.server.THttpServer import THttpServer
from thrift.server.TServer import TThreadedServer
from thrift.Thrift import TApplicationException
from thrift.TMultiplexedProcessor import TMultiplexedProcessor
from thrift.transport.THeaderTransport import THeaderSubprotocolID, THeaderTransformID
from thrift.transport.THttpClient import THttpClient
from thrift.transport.TSocket import TServerSocket, TSocket
from thrift.transport.TSSLSocket import TSSLServerSocket, TSSLSocket
from thrift.transport.TTransport import TBufferedTransportFactory, TFramedTransportFactory, TSaslClientTransport
from thrift.transport.TZlibTransport import TZlibTransport

HOST = "127.0.0.1"
KEYS = sys.argv[1]


def same(left, right):
    if isinstance(left, float) and isinstance(right, float):
        return left.hex() == right.hex()
    return left == right


class Handler:
    def __init__(self, name):
        self.name = name
        self.text = ""

    def whoami(self):
        return self.name

    def subtract(self, left, right):
        return left - right

    def page(self, limit):
        return limit

    def note(self, text):
        self.text = text

    def noted(self):
        return self.text

    def sample(self):
        return Sample(
            yes=True, no=False, bools=[True, False, True], oldByte=-7,
            i8s=[-128, 0, 127],
            i16s=[-2**15, -1, 2**15 - 1],
            i32s=[-2**31, -1, 2**31 - 1],
            i64s=[-2**63, -1, 2**53 + 1, 2**63 - 1],
            doubles=[math.pi, -1.5, 1e300, -math.inf],
            negativeZero=-0.0, smallPowerOfTwo=2.0**-29,
            strings=["", "a\0b", "naïve 世界 🙂"],
            allBytes=bytes(range(256)),
            colour=Colour.BLUE, point=Point(1, -2), choice=Choice(point=Point(3, 4)),
            tree=Tree(1, [Tree(2, [Tree(3, [])])]),
            nothing=Nothing(),
            words={"one", "two"},
            nested={"k": [{1}, set()]},
            emptyMap={},
            enumKeys={Colour.RED: 0.5, Colour.GREEN: 2.0},
            i64Keys={100: "hundred", 2**63 - 1: "most"},
            boolKeys={False: "no", True: "yes"},
            structKeys={Point(0, 1): "up", Point(1, 0): "right"},
            protoKey={"__proto__": 1},
            many=[i * 50_000 for i in range(40_000)],
            farField=9,
        )

    def inspect(self, value):
        own = vars(self.sample())
        return [name for name in own if not same(own[name], getattr(value, name))]

    def attempt(self, outcome):
        if outcome == 1:
            raise Refused("nö", -2**63)
        if outcome == 2:
            raise Missing(Point(5, 6))
        if outcome == 3:
            raise ValueError("undeclared")


class ZlibHeaderFactory(THeaderProtocolFactory):
    def getProtocol(self, trans):
        protocol = super().getProtocol(trans)
        protocol.add_transform(THeaderTransformID.ZLIB)
        return protocol


class ZlibOver:
    def __init__(self, inner):
        self.inner = inner

    def getTransport(self, trans):
        return TZlibTransport(self.inner.getTransport(trans))


def factories(transport, protocol):
    transports = TFramedTransportFactory() if transport.startswith("framed") else TBufferedTransportFactory()
    if "header" in transport:
        factory = ZlibHeaderFactory if transport == "header+zlib" else THeaderProtocolFactory
        return transports, factory(default_protocol=getattr(THeaderSubprotocolID, protocol.upper()))
    if transport.endswith("+zlib"):
        transports = ZlibOver(transports)
    if protocol == "json":
        return transports, TJSONProtocolFactory()
    if protocol == "compact":
        return transports, TCompactProtocolFactory()
    strict = protocol == "binary"
    return transports, TBinaryProtocolFactory(strict, strict)


def tls(side, link):
    context = ssl.SSLContext(side)
    context.load_cert_chain(f"{KEYS}/peer.pem", f"{KEYS}/peer.key")
    context.load_verify_locations(f"{KEYS}/ours.pem")
    if link == "mutual":
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def serve_http(processor, protocols, link):
    server = THttpServer(processor, (HOST, 0), protocols)
    if link != "tcp":
        server.httpd.socket = tls(ssl.PROTOCOL_TLS_SERVER, link).wrap_socket(server.httpd.socket, server_side=True)
    server.httpd.RequestHandlerClass.log_message = lambda *_: None
    threading.Thread(target=server.serve, daemon=True).start()
    return server.httpd.server_port


def serve(transport, protocol, multiplexed, link, place):
    processor = Exchange.Processor(Handler("first"))
    if multiplexed:
        first, processor = processor, TMultiplexedProcessor()
        processor.registerProcessor("First", first)
        processor.registerProcessor("Second", Exchange.Processor(Handler("second")))
    if transport == "http":
        return serve_http(processor, factories(transport, protocol)[1], link)
    if link == "unix":
        socket = TServerSocket(unix_socket=place)
    elif link == "tcp":
        socket = TServerSocket(HOST, 0)
    else:
        socket = TSSLServerSocket(HOST, 0, ssl_context=tls(ssl.PROTOCOL_TLS_SERVER, link))
    socket.listen()
    # The server would listen again, on another port.
    socket.listen = lambda: None
    server = TThreadedServer(processor, socket, *factories(transport, protocol), daemon=True)
    threading.Thread(target=server.serve, daemon=True).start()
    return place if link == "unix" else socket.handle.getsockname()[1]


def failure_of(action, *args):
    try:
        action(*args)
    except Exception as failure:
        return failure


def check(holds, what):
    if not holds:
        raise AssertionError("wrong: " + what)


def connection(transport, link, place):
    context = tls(ssl.PROTOCOL_TLS_CLIENT, link) if link in ("tls", "mutual") else None
    if transport == "http":
        socket = THttpClient(f"{'https' if context else 'http'}://{HOST}:{place}/rpc", ssl_context=context)
        socket.setCustomHeaders(
            {"tk-timeout": "60000", "tk-key": "the key of the exchange", "tk-app": "shop", "tk-meta-tenant": "acme"})
    elif context:
        socket = TSSLSocket(HOST, int(place), ssl_context=context)
    else:
        socket = TSocket(unix_socket=place) if link == "unix" else TSocket(HOST, int(place))
    socket.setTimeout(20_000)
    if transport == "sasl":
        return TSaslClientTransport(socket, HOST, "thrift", "PLAIN", username="ann", password="the pässword of ann")
    return socket


def call(transport, protocol, multiplexed, link, place):
    socket = connection(transport, link, place)
    socket.open()
    try:
        transports, protocols = factories(transport, protocol)
        wire = protocols.getProtocol(transports.getTransport(socket))
        client = Newer.Client(TMultiplexedProtocol(wire, "Second") if multiplexed else wire)
        own = Handler("client")

        check(client.whoami() == ("second" if multiplexed else "first"), "service")
        check(client.subtract(10, 3) == 7, "order of arguments")
        check(failure_of(client.attempt, 0) is None, "void")
        check(failure_of(client.attempt, 1) == Refused("nö", -2**63), "exception")
        check(failure_of(client.attempt, 2) == Missing(Point(5, 6)), "included exception")
        check(failure_of(client.attempt, 3).type == TApplicationException.INTERNAL_ERROR, "undeclared error")
        check(failure_of(client.added, Point(1, 1)).type == TApplicationException.UNKNOWN_METHOD, "unknown method")
        client.note("from the peer")
        check(client.noted() == "from the peer", "oneway")
        sent, received = client.inspect(own.sample()), own.inspect(client.sample())
        return f"sent={','.join(sent)} received={','.join(received)}"
    finally:
        socket.close()


logging.disable()
for line in sys.stdin:
    tag, command, transport, protocol, multiplexed, link, place = line.split()
    action = serve if command == "serve" else call
    try:
        print(tag, "ok", action(transport, protocol, multiplexed == "true", link, place))
    except Exception as error:
        print(tag, "failed", repr(error))
