import nullable.Finder;
import org.apache.thrift.TApplicationException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TSocket;

/** Calls the server at the given port, prints the types of its exceptions, and then serves. */
public class NullPeer implements Finder.Iface {
  public String find(String name) {
    return name.equals("here") ? name : null;
  }

  public String findOrNull(String name) {
    return find(name);
  }

  public static void main(String[] args) throws Exception {
    try (TSocket socket = new TSocket("127.0.0.1", Integer.parseInt(args[0]))) {
      socket.open();
      Finder.Client client = new Finder.Client(new TBinaryProtocol(socket));
      for (boolean nullable : new boolean[] {false, true}) {
        try {
          System.out.println(nullable ? client.findOrNull("gone") : client.find("gone"));
        } catch (TApplicationException error) {
          System.out.println("nullable " + nullable + " type " + error.getType());
        }
      }
    }
    TServerSocket listener = new TServerSocket(new java.net.InetSocketAddress("127.0.0.1", 0));
    System.out.println("port " + listener.getServerSocket().getLocalPort());
    new TThreadPoolServer(
            new TThreadPoolServer.Args(listener).processor(new Finder.Processor<>(new NullPeer())))
        .serve();
  }
}
