import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TSocket;

/** With no argument, a TThreadPoolServer. With its port, a client with a thread for each caller. */
public class JavaPeer implements Bench.Iface {
  static final List<User> USERS = new ArrayList<>();

  public User getUser(int id) { return USERS.get(id); }
  public List<User> listUsers(int count) { return USERS.subList(0, count); }
  public ByteBuffer echo(ByteBuffer data) { return data; }

  public static void main(String[] args) throws Exception {
    for (int id = 0; id < 1024; id++) {
      USERS.add(new User(id, "user-" + id, "user-" + id + "@example.com", 1700000000000L + id,
          true, id * 1.5, List.of("alpha", "beta", "gamma")));
    }
    if (args.length > 0) {
      drive(Integer.parseInt(args[0]));
      return;
    }
    TServerSocket socket = new TServerSocket(new TServerSocket.ServerSocketTransportArgs()
        .bindAddr(new InetSocketAddress("127.0.0.1", 0)).backlog(256));
    System.out.println("port " + socket.getServerSocket().getLocalPort());
    new TThreadPoolServer(
        new TThreadPoolServer.Args(socket).processor(new Bench.Processor<>(new JavaPeer()))).serve();
  }

  /** Reads "work inFlight ms" lines, and answers each with "result rate p50 p99". */
  static void drive(int port) throws Exception {
    List<Bench.Client> clients = new ArrayList<>();
    ExecutorService threads = Executors.newCachedThreadPool();
    long[] latencies = new long[4_000_000];
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] round = line.split(" ");
      int inFlight = Integer.parseInt(round[1]);
      while (clients.size() < inFlight) {
        TSocket socket = new TSocket("127.0.0.1", port);
        socket.open();
        clients.add(new Bench.Client(new TBinaryProtocol(socket)));
      }
      AtomicInteger calls = new AtomicInteger();
      long start = System.nanoTime();
      long end = start + Long.parseLong(round[2]) * 1_000_000;
      List<Callable<Void>> callers = new ArrayList<>();
      for (Bench.Client client : clients.subList(0, inFlight)) {
        callers.add(() -> {
          for (long now = System.nanoTime(); now < end; ) {
            int n = calls.getAndIncrement();
            int id = round[0].equals("getUser") ? n % 1024 : n % 100;
            User user = round[0].equals("getUser") ? client.getUser(id) : client.listUsers(100).get(id);
            if (!user.equals(USERS.get(id))) throw new IllegalStateException("A wrong reply");
            latencies[n] = -now + (now = System.nanoTime());
          }
          return null;
        });
      }
      for (Future<Void> caller : threads.invokeAll(callers)) caller.get();
      int count = calls.get();
      double rate = count * 1e9 / (System.nanoTime() - start);
      Arrays.sort(latencies, 0, count);
      System.out.println(
          "result " + rate + " " + latencies[count / 2] / 1e6 + " " + latencies[count * 99 / 100] / 1e6);
    }
  }
}
