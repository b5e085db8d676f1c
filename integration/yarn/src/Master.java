import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * An application master that runs each task of a file once, all at the same time, and fails if any fails.
 *
 * <p>Arguments: the task file, and whether the first attempt should crash.
 */
public final class Master {
  /** A line of the task file: MB, vcores, execution type, place and command, separated by tabs. */
  record Task(Resource size, ExecutionType type, String place, String command) {
    static Task parse(String line) {
      String[] f = line.split("\t", 5);
      Resource size = Resource.newInstance(Long.parseLong(f[0]), Integer.parseInt(f[1]));
      return new Task(size, ExecutionType.valueOf(f[2]), f[3], f[4]);
    }

    ContainerRequest request(int id) {
      boolean rack = place.startsWith("/");
      return ContainerRequest.newBuilder()
          .allocationRequestId(id)
          .priority(Priority.newInstance(id + 1))
          .capability(size)
          .executionTypeRequest(ExecutionTypeRequest.newInstance(type, true))
          .nodes(rack || place.isEmpty() ? null : new String[] {place})
          .racks(rack ? new String[] {place} : null)
          .build();
    }

    ContainerLaunchContext launchContext(LocalResource file) {
      String logged = "(" + command + ") 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr";
      Map<String, String> environment = Map.of("NODE_PID", System.getenv("NODE_PID"));
      return ContainerLaunchContext.newInstance(Map.of("tasks", file), environment, List.of(logged), null, null, null);
    }
  }

  private final AMRMClient<ContainerRequest> rm = AMRMClient.createAMRMClient();
  private final NMClient nm = NMClient.createNMClient();
  private final List<Task> tasks;
  private final LocalResource taskFile; // given to every task, so that nodes have something to localize
  private final Map<Integer, ContainerRequest> waiting = new HashMap<>();
  private final Set<ContainerId> running = new HashSet<>();
  private int failures;

  private Master(Path file) throws IOException {
    tasks = Files.readAllLines(file).stream().map(Task::parse).toList();
    taskFile = LocalResource.newInstance(URL.fromURI(file.toUri()), LocalResourceType.FILE,
        LocalResourceVisibility.APPLICATION, Files.size(file), Files.getLastModifiedTime(file).toMillis());
  }

  public static void main(String[] args) throws Exception {
    Work.endWithNode();
    ContainerId self = ContainerId.fromString(System.getenv("CONTAINER_ID"));
    boolean crash = Boolean.parseBoolean(args[1]) && self.getApplicationAttemptId().getAttemptId() == 1;
    new Master(Path.of(args[0])).run(crash);
    System.exit(0);
  }

  private void run(boolean crash) throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    rm.init(conf);
    rm.start();
    nm.init(conf);
    nm.start();
    rm.registerApplicationMaster(System.getenv("NM_HOST"), -1, "");
    for (int id = 0; id < tasks.size(); id++) {
      waiting.put(id, tasks.get(id).request(id));
      rm.addContainerRequest(waiting.get(id));
    }

    while (!waiting.isEmpty()) {
      heartbeat();
    }
    if (crash) {
      Thread.sleep(2000);
      System.err.println("crashing on the first attempt, as asked");
      System.exit(1);
    }
    while (!running.isEmpty()) {
      heartbeat();
    }

    if (failures == 0) {
      rm.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, "", "");
    } else {
      rm.unregisterApplicationMaster(FinalApplicationStatus.FAILED, failures + " of " + tasks.size() + " tasks failed", "");
    }
  }

  private void heartbeat() throws Exception {
    var response = rm.allocate(0);
    for (Container container : response.getAllocatedContainers()) {
      int id = (int) container.getAllocationRequestId();
      ContainerRequest request = waiting.remove(id);
      if (request == null) { // the RM can answer a request twice
        rm.releaseAssignedContainer(container.getId());
        continue;
      }
      rm.removeContainerRequest(request);
      nm.startContainer(container, tasks.get(id).launchContext(taskFile));
      running.add(container.getId());
    }
    for (ContainerStatus status : response.getCompletedContainersStatuses()) {
      if (running.remove(status.getContainerId()) && status.getExitStatus() != 0) {
        failures++;
      }
    }
    Thread.sleep(200);
  }
}
