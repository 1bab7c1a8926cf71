import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderSelector;
import org.apache.curator.framework.recipes.leader.LeaderSelectorListenerAdapter;
import org.apache.curator.retry.RetryOneTime;

/** Runs a LeaderSelector at an address and a path, says when it leads, and leaves on any input. */
public class Selector {
  public static void main(String[] args) throws Exception {
    CuratorFramework client = CuratorFrameworkFactory.newClient(args[0], new RetryOneTime(100));
    client.start();
    LeaderSelector selector = new LeaderSelector(client, args[1], new LeaderSelectorListenerAdapter() {
      public void takeLeadership(CuratorFramework ignored) throws Exception {
        System.out.println("leading");
        Thread.currentThread().join();
      }
    });
    selector.start();
    System.in.read();
    selector.close();
    client.close();
  }
}
