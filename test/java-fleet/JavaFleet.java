import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.curator.x.discovery.ServiceDiscovery;
import org.apache.curator.x.discovery.ServiceDiscoveryBuilder;
import org.apache.curator.x.discovery.ServiceInstance;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TSocket;
import org.apache.zookeeper.CreateMode;

/** A Java member of a fleet. Its arguments are a ZooKeeper's address and one of the roles below. */
public class JavaFleet implements Lab.Iface {
  static final String HOST = "127.0.0.1";
  static final String NODE_NAMES = "/lab-service";

  public String whoami() { return "java"; }
  public String work(int callId, int ms) { return "java"; }
  public String echo(String text) { return text; }
  public ByteBuffer blob(int size, ByteBuffer padding) { return ByteBuffer.allocate(size); }
  public int climb(Tree tree) { return 0; }
  public void note(String text) {}
  public void close() {}

  public static void main(String[] args) throws Exception {
    try (CuratorFramework curator = CuratorFrameworkFactory.newClient(args[0], new RetryOneTime(100))) {
      curator.start();
      curator.blockUntilConnected();
      switch (args[1]) {
        case "curator-server": curatorServer(curator); break;
        case "curator-client": curatorClient(curator); break;
        case "node-name-server": nodeNameServer(curator); break;
        case "node-name-client": nodeNameClient(curator, Integer.parseInt(args[2])); break;
        default: throw new IllegalArgumentException("No such role: " + args[1]);
      }
    }
  }

  static ServiceDiscovery<String> discovery(CuratorFramework curator) throws Exception {
    ServiceDiscovery<String> discovery =
        ServiceDiscoveryBuilder.builder(String.class).client(curator).basePath("/services").build();
    discovery.start();
    return discovery;
  }

  static void curatorServer(CuratorFramework curator) throws Exception {
    int port = serve();
    discovery(curator).registerService(
        ServiceInstance.<String>builder().name("lab").address(HOST).port(port).payload("rack 4").build());
    stayListed(port);
  }

  static void curatorClient(CuratorFramework curator) throws Exception {
    for (ServiceInstance<String> instance : discovery(curator).queryForInstances("lab")) {
      // As Spring Cloud Zookeeper makes an instance's URI.
      java.net.URI uri = java.net.URI.create(instance.buildUriSpec());
      if (uri.getPort() != instance.getPort()) throw new IllegalStateException("Wrong URI: " + uri);
      call(uri.getHost(), uri.getPort());
    }
  }

  static void nodeNameServer(CuratorFramework curator) throws Exception {
    int port = serve();
    curator.create().creatingParentsIfNeeded().withMode(CreateMode.EPHEMERAL)
        .forPath(NODE_NAMES + "/" + System.nanoTime() + "-" + HOST, new byte[0]);
    stayListed(port);
  }

  static void nodeNameClient(CuratorFramework curator, int port) throws Exception {
    for (String name : curator.getChildren().forPath(NODE_NAMES)) call(name.split("-")[1], port);
  }

  /** Returns on any input. The session then ends, and the port stays open. */
  static void stayListed(int port) throws Exception {
    System.out.println("listed at port " + port);
    System.in.read();
  }

  static int serve() throws Exception {
    TServerSocket socket = new TServerSocket(new InetSocketAddress(HOST, 0));
    TThreadPoolServer server = new TThreadPoolServer(
        new TThreadPoolServer.Args(socket).processor(new Lab.Processor<>(new JavaFleet())));
    new Thread(server::serve).start();
    return socket.getServerSocket().getLocalPort();
  }

  static void call(String host, int port) throws Exception {
    try (TSocket socket = new TSocket(host, port)) {
      socket.open();
      Lab.Client client = new Lab.Client(new TBinaryProtocol(socket));
      System.out.println(client.whoami() + " " + client.echo("answered"));
    }
  }
}
