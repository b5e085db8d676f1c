import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What a task's JVM does: {@code spin MILLISECONDS} or {@code grow MB}. */
public final class Work {
  private static volatile long sink;

  public static void main(String[] args) throws InterruptedException {
    endWithNode();
    long amount = Long.parseLong(args[1]);
    switch (args[0]) {
      case "spin" -> spin(amount);
      case "grow" -> grow(amount);
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  /** Containers outlive a killed NodeManager, so they watch the one that NODE_PID names. */
  static void endWithNode() {
    Runnable halt = () -> Runtime.getRuntime().halt(1);
    long pid = Long.parseLong(System.getenv("NODE_PID"));
    ProcessHandle.of(pid).ifPresentOrElse(node -> node.onExit().thenRun(halt), halt);
  }

  private static void spin(long milliseconds) {
    long end = System.nanoTime() + milliseconds * 1_000_000;
    while (System.nanoTime() < end) {
      sink = burnCpu(sink);
    }
  }

  /** The hot method. It is short and called often, so that it is compiled within moments. */
  private static long burnCpu(long x) {
    for (int i = 0; i < 100_000; i++) {
      x = x * 6364136223846793005L + (x >>> 29) + i;
    }
    return x;
  }

  /** Takes 50 MB a second, slowly enough for the NodeManager to take readings on the way, then holds it. */
  private static void grow(long megabytes) throws InterruptedException {
    List<byte[]> held = new ArrayList<>();
    while (held.size() < megabytes) {
      byte[] block = new byte[1 << 20];
      Arrays.fill(block, (byte) 1);
      held.add(block);
      Thread.sleep(20);
    }
    Thread.sleep(60_000);
    sink = held.size();
  }
}
