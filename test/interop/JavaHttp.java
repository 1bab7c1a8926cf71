import com.sun.net.httpserver.*;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.thrift.*;
import org.apache.thrift.protocol.*;
import org.apache.thrift.transport.*;

/** Apache's THttpClient, and a processor on the JDK's HTTP server. TLS uses the JVM's default stores. */
public class JavaHttp {
  static TTransport client(String link, int port) throws TTransportException {
    var client = new THttpClient((link.equals("tcp") ? "http" : "https") + "://127.0.0.1:" + port + "/rpc");
    client.setReadTimeout(20_000);
    client.setCustomHeaders(
        Map.of("tk-timeout", "60000", "tk-key", "the key of the exchange", "tk-app", "shop", "tk-meta-tenant", "acme"));
    return client;
  }

  static HttpServer listen(String link) throws Exception {
    var address = new InetSocketAddress("127.0.0.1", 0);
    if (link.equals("tcp")) return HttpServer.create(address, 0);
    var server = HttpsServer.create(address, 0);
    server.setHttpsConfigurator(new HttpsConfigurator(SSLContext.getDefault()) {
      public void configure(HttpsParameters connection) {
        var parameters = getSSLContext().getDefaultSSLParameters();
        parameters.setNeedClientAuth(link.equals("mutual"));
        connection.setSSLParameters(parameters);
      }
    });
    return server;
  }

  static int serve(TProcessor processor, TProtocolFactory protocols, String link) throws Exception {
    HttpServer server = listen(link);
    server.createContext("/rpc", exchange -> {
      var reply = new ByteArrayOutputStream();
      try {
        TProtocol protocol = protocols.getProtocol(new TIOStreamTransport(exchange.getRequestBody(), reply));
        processor.process(protocol, protocol);
      } catch (TException failure) {
        throw new IOException(failure);
      }
      // A length of 0 asks for chunks, which a servlet also sends when its reply is long.
      exchange.sendResponseHeaders(200, 0);
      reply.writeTo(exchange.getResponseBody());
      exchange.close();
    });
    server.start();
    return server.getAddress().getPort();
  }
}
