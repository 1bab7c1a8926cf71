import interop.*;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.thrift.*;
import org.apache.thrift.protocol.*;
import org.apache.thrift.server.*;
import org.apache.thrift.transport.*;
import org.apache.thrift.transport.layered.TFramedTransport;

/** Apache's Java library as server and client. peers.js describes the commands. */
public class JavaPeer implements Exchange.Iface {
  static final String HOST = "127.0.0.1";
  static final String PASSWORD = "interop";
  /** Holds peer.p12, this peer's key, and trusted.p12, the other end's certificate. */
  static String stores;
  /** The port of a server that handlers call. */
  static int downstream;

  final String name;
  volatile String noted = "";

  JavaPeer(String name) { this.name = name; }

  public String whoami() { return name; }
  public int subtract(int left, int right) { return left - right; }
  public int page(int limit) { return limit; }
  public void note(String text) { noted = text; }
  public String noted() { return noted; }

  public Sample sample() {
    byte[] bytes = new byte[256];
    for (int i = 0; i < 256; i++) bytes[i] = (byte) i;
    return new Sample()
        .setYes(true).setNo(false).setBools(List.of(true, false, true))
        .setOldByte((byte) -7)
        .setI8s(List.of(Byte.MIN_VALUE, (byte) 0, Byte.MAX_VALUE))
        .setI16s(List.of(Short.MIN_VALUE, (short) -1, Short.MAX_VALUE))
        .setI32s(List.of(Integer.MIN_VALUE, -1, Integer.MAX_VALUE))
        .setI64s(List.of(Long.MIN_VALUE, -1L, (1L << 53) + 1, Long.MAX_VALUE))
        .setDoubles(List.of(Math.PI, -1.5, 1e300, Double.NEGATIVE_INFINITY))
        .setNegativeZero(-0.0).setSmallPowerOfTwo(0x1p-29)
        .setStrings(List.of("", "a\0b", "naïve 世界 🙂"))
        .setAllBytes(ByteBuffer.wrap(bytes))
        .setColour(Colour.BLUE).setPoint(new Point(1, -2)).setChoice(Choice.point(new Point(3, 4)))
        .setTree(new Tree(1, List.of(new Tree(2, List.of(new Tree(3, List.of()))))))
        .setNothing(new Nothing())
        .setWords(Set.of("one", "two"))
        .setNested(Map.of("k", List.of(Set.of((short) 1), Set.of())))
        .setEmptyMap(Map.of())
        .setEnumKeys(Map.of(Colour.RED, 0.5, Colour.GREEN, 2.0))
        .setI64Keys(Map.of(100L, "hundred", Long.MAX_VALUE, "most"))
        .setBoolKeys(Map.of(false, "no", true, "yes"))
        .setStructKeys(Map.of(new Point(0, 1), "up", new Point(1, 0), "right"))
        .setProtoKey(Map.of("__proto__", 1))
        .setMany(IntStream.range(0, 40_000).map(i -> i * 50_000).boxed().collect(Collectors.toList()))
        .setFarField(9);
  }

  /** Boxed doubles are equal only if their bits are, so -0 is not 0. */
  public List<String> inspect(Sample value) {
    Sample own = sample();
    return Arrays.stream(Sample._Fields.values())
        .filter(field -> own.isSet(field) != value.isSet(field)
            || !Objects.deepEquals(own.getFieldValue(field), value.getFieldValue(field)))
        .map(Sample._Fields::getFieldName)
        .collect(Collectors.toList());
  }

  public void attempt(int outcome) throws TException {
    if (outcome == 1) throw new Refused("nö", Long.MIN_VALUE);
    if (outcome == 2) throw new Missing(new Point(5, 6));
    if (outcome == 3) throw new IllegalStateException("undeclared");
    if (outcome == 4) {
      note("work was done");
      try (var socket = new TSocket(HOST, downstream, 20_000)) {
        socket.open();
        new Newer.Client(new TBinaryProtocol(socket)).added(new Point(1, 1));
      }
    }
  }

  static TProtocolFactory protocols(String name) {
    if (name.equals("compact")) return new TCompactProtocol.Factory();
    if (name.equals("json")) return new TJSONProtocol.Factory();
    boolean strict = name.equals("binary");
    return new TBinaryProtocol.Factory(strict, strict);
  }

  /** `framed+zlib` puts zlib on the frames, as Apache's own test programs do. */
  static TTransport layered(String transport, TTransport socket) throws TTransportException {
    TTransport inner = transport.startsWith("framed") ? new TFramedTransport(socket) : socket;
    return transport.endsWith("+zlib") ? new TZlibTransport(inner) : inner;
  }

  static TSSLTransportFactory.TSSLTransportParameters tls(boolean withKey, boolean requireKey) {
    var parameters = new TSSLTransportFactory.TSSLTransportParameters("TLS", null, requireKey);
    if (withKey) parameters.setKeyStore(stores + "/peer.p12", PASSWORD, null, "PKCS12");
    parameters.setTrustStore(stores + "/trusted.p12", PASSWORD, null, "PKCS12");
    return parameters;
  }

  static int serve(String transport, String protocol, boolean multiplexed, String link) throws Exception {
    TProcessor processor = new Exchange.Processor<>(new JavaPeer("first"));
    if (multiplexed) {
      var services = new TMultiplexedProcessor();
      services.registerProcessor("First", processor);
      services.registerProcessor("Second", new Exchange.Processor<>(new JavaPeer("second")));
      processor = services;
    }
    if (transport.equals("http")) return JavaHttp.serve(processor, protocols(protocol), link);
    var address = new InetSocketAddress(HOST, 0);
    TServer server;
    int port;
    if (transport.equals("framed") && link.equals("tcp")) {
      var socket = new TNonblockingServerSocket(address);
      port = socket.getPort();
      server = new TNonblockingServer(
          new TNonblockingServer.Args(socket).processor(processor).protocolFactory(protocols(protocol)));
    } else {
      TServerSocket socket = link.equals("tcp")
          ? new TServerSocket(address)
          : TSSLTransportFactory.getServerSocket(
              0, 0, InetAddress.getByName(HOST), tls(true, link.equals("mutual")));
      port = socket.getServerSocket().getLocalPort();
      var args = new TThreadPoolServer.Args(socket).processor(processor).protocolFactory(protocols(protocol));
      args.transportFactory(transport.equals("sasl") ? PlainLogin.server() : new TTransportFactory() {
        public TTransport getTransport(TTransport accepted) throws TTransportException {
          return layered(transport, accepted);
        }
      });
      server = new TThreadPoolServer(args);
    }
    new Thread(server::serve).start();
    return port;
  }

  static void check(boolean holds, String what) {
    if (!holds) throw new IllegalStateException("wrong: " + what);
  }

  static Exception failureOf(Newer.Client client, int outcome) {
    try {
      client.attempt(outcome);
      return null;
    } catch (TException failure) {
      return failure;
    }
  }

  static String call(String transport, String protocolName, boolean multiplexed, String link, int port) throws Exception {
    TTransport socket = transport.equals("http") ? JavaHttp.client(link, port)
        : link.equals("tcp") ? new TSocket(HOST, port, 20_000)
        : TSSLTransportFactory.getClientSocket(HOST, port, 20_000, tls(link.equals("mutual"), false));
    try (socket) {
      if (!socket.isOpen()) socket.open();
      TTransport outer = transport.equals("sasl") ? PlainLogin.client(socket) : layered(transport, socket);
      if (!outer.isOpen()) outer.open();
      TProtocol protocol = protocols(protocolName).getProtocol(outer);
      var client = new Newer.Client(multiplexed ? new TMultiplexedProtocol(protocol, "Second") : protocol);
      var own = new JavaPeer("client");

      check(client.whoami().equals(multiplexed ? "second" : "first"), "service");
      check(client.subtract(10, 3) == 7, "order of arguments");
      check(failureOf(client, 0) == null, "void");
      check(new Refused("nö", Long.MIN_VALUE).equals(failureOf(client, 1)), "exception");
      check(new Missing(new Point(5, 6)).equals(failureOf(client, 2)), "included exception");
      Exception undeclared = failureOf(client, 3);
      check(undeclared instanceof TApplicationException
          && ((TApplicationException) undeclared).getType() == TApplicationException.INTERNAL_ERROR, "undeclared error");
      try {
        client.added(new Point(1, 1));
        check(false, "unknown method");
      } catch (TApplicationException failure) {
        check(failure.getType() == TApplicationException.UNKNOWN_METHOD, "unknown method");
      }
      client.note("from the peer");
      check(client.noted().equals("from the peer"), "oneway");
      return "sent=" + String.join(",", client.inspect(own.sample()))
          + " received=" + String.join(",", own.inspect(client.sample()));
    }
  }

  public static void main(String[] args) throws Exception {
    stores = args[0];
    Map.of("keyStore", "/peer.p12", "trustStore", "/trusted.p12").forEach((kind, file) -> {
      System.setProperty("javax.net.ssl." + kind, stores + file);
      System.setProperty("javax.net.ssl." + kind + "Password", PASSWORD);
    });
    System.setProperty("sun.net.httpserver.nodelay", "true");
    downstream = serve("unframed", "binary", false, "tcp");
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      boolean multiplexed = words[4].equals("true");
      try {
        Object answer = words[1].equals("serve")
            ? serve(words[2], words[3], multiplexed, words[5])
            : call(words[2], words[3], multiplexed, words[5], Integer.parseInt(words[6]));
        System.out.println(words[0] + " ok " + answer);
      } catch (Exception failure) {
        System.out.println(words[0] + " failed " + failure);
      }
    }
    System.exit(0);
  }
}
