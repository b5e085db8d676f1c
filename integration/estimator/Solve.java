import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.resourceestimator.common.api.RecurrenceId;
import org.apache.hadoop.resourceestimator.common.api.ResourceSkyline;
import org.apache.hadoop.resourceestimator.skylinestore.impl.InMemoryStore;
import org.apache.hadoop.resourceestimator.solver.impl.LpSolver;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;

/**
 * Runs Hadoop's solver, with its defaults, on the demand on standard input: a line of
 * container counts for each run. Prints the CPU nanoseconds of the faster of two solves,
 * so that the JVM's warming up does not count, and then the containers of each slot.
 */
public class Solve {
  private static final int SLOT_SECONDS = 5;

  public static void main(String[] arguments) throws Exception {
    List<String> lines = new BufferedReader(new InputStreamReader(System.in)).lines().toList();
    var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    long least = Long.MAX_VALUE;
    RLESparseResourceAllocation estimate = null;
    for (int round = 0; round < 2; round++) {
      var solver = new LpSolver();
      solver.init(new Configuration(false), new InMemoryStore());
      var history = history(lines);
      long before = system.getProcessCpuTime();
      estimate = solver.solve(history);
      least = Math.min(least, system.getProcessCpuTime() - before);
    }
    System.out.println(least);
    for (int slot = 0; slot < lines.get(0).split(" ").length; slot++) {
      System.out.println(estimate.getCapacityAtTime(slot * SLOT_SECONDS).getVirtualCores());
    }
    System.exit(0);
  }

  private static Map<RecurrenceId, List<ResourceSkyline>> history(List<String> lines) {
    var history = new LinkedHashMap<RecurrenceId, List<ResourceSkyline>>();
    for (String line : lines) {
      var skyline = new RLESparseResourceAllocation(new TreeMap<>(), new DefaultResourceCalculator());
      long second = 0;
      for (String text : line.split(" ")) {
        int count = Integer.parseInt(text);
        skyline.addInterval(new ReservationInterval(second, second += SLOT_SECONDS), Resource.newInstance(1024 * count, count));
      }
      String run = "run" + history.size();
      var job = new ResourceSkyline(run, 0, 0, second, Resource.newInstance(1024, 1), skyline);
      history.put(new RecurrenceId("benchmark", run), List.of(job));
    }
    return history;
  }
}
