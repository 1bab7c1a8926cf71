import java.nio.charset.StandardCharsets;
import java.security.Provider;
import java.security.Security;
import java.util.Map;
import javax.security.auth.callback.*;
import javax.security.sasl.*;
import org.apache.thrift.transport.*;

/** SASL PLAIN with one user. The JDK has the mechanism's client, but no server. */
public class PlainLogin implements SaslServer {
  static final String USER = "ann";
  static final String PASSWORD = "the pässword of ann";

  boolean complete;

  static TTransport client(TTransport socket) throws Exception {
    return new TSaslClientTransport("PLAIN", null, "thrift", "localhost", Map.of(), callbacks -> {
      for (Callback callback : callbacks) {
        if (callback instanceof NameCallback) ((NameCallback) callback).setName(USER);
        else ((PasswordCallback) callback).setPassword(PASSWORD.toCharArray());
      }
    }, socket);
  }

  static TTransportFactory server() {
    Security.addProvider(new Provider("PlainLogin", "1", "") {
      { put("SaslServerFactory.PLAIN", Factory.class.getName()); }
    });
    return new TSaslServerTransport.Factory("PLAIN", "thrift", "localhost", Map.of(), callbacks -> {});
  }

  public static class Factory implements SaslServerFactory {
    public SaslServer createSaslServer(String mechanism, String protocol, String server, Map<String, ?> properties, CallbackHandler handler) {
      return new PlainLogin();
    }

    public String[] getMechanismNames(Map<String, ?> properties) { return new String[] {"PLAIN"}; }
  }

  public byte[] evaluateResponse(byte[] response) throws SaslException {
    complete = new String(response, StandardCharsets.UTF_8).equals("\0" + USER + "\0" + PASSWORD);
    if (!complete) throw new SaslException("No such login");
    return null;
  }

  public String getMechanismName() { return "PLAIN"; }
  public boolean isComplete() { return complete; }
  public String getAuthorizationID() { return USER; }
  public byte[] unwrap(byte[] bytes, int offset, int length) { throw new IllegalStateException(); }
  public byte[] wrap(byte[] bytes, int offset, int length) { throw new IllegalStateException(); }
  public Object getNegotiatedProperty(String name) { return null; }
  public void dispose() {}
}
