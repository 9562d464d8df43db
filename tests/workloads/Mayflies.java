import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Spends three quarters of its working time in `perRequest`, on threads that run for 2 ms each, and a quarter in
 * `steady`, on one that lasts.
 */
public final class Mayflies {
    private static final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private static volatile long sink;

    public static void main(String[] args) throws InterruptedException {
        for (int round = 0; ; round++) {
            for (int request = 0; request < 15; request++) {
                Thread thread = new Thread(Mayflies::perRequest);
                thread.start();
                thread.join();
            }
            steady();
            if (round == 10) {
                System.out.println("ready");
            }
        }
    }

    static void perRequest() {
        work(2);
    }

    static void steady() {
        work(10);
    }

    static void work(long millis) {
        long end = threads.getCurrentThreadCpuTime() + millis * 1_000_000;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (int step = 0; step < 20; step++) {
                sink = Waiting.step(sink);
            }
        }
    }
}
