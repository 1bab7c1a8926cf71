import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.retry.RetryOneTime;

/** Joins the latch at an address and a path, says when it leads, and leaves on any input. */
public class Latch {
  public static void main(String[] args) throws Exception {
    CuratorFramework client = CuratorFrameworkFactory.newClient(args[0], new RetryOneTime(100));
    client.start();
    LeaderLatch latch = new LeaderLatch(client, args[1], "java");
    latch.start();
    while (latch.getOurPath() == null) Thread.sleep(10);
    System.out.println("queued behind " + latch.getLeader().getId());
    latch.await();
    System.out.println("leading " + latch.getParticipants().size());
    System.in.read();
    latch.close();
    client.close();
  }
}
