import java.util.concurrent.locks.LockSupport;

/**
 * One worker among 300 idle threads. Each of its requests has four waits of 20 ms and one of 420 ms. With
 * "tick", another thread waits for 0.3 ms again and again.
 *
 * <p>java Steps [tick]
 */
public final class Steps {
    private static volatile long longestTick;

    static void tick() {
        long start = System.nanoTime();
        LockSupport.parkNanos(300_000);
        longestTick = Math.max(longestTick, System.nanoTime() - start);
    }

    static void pause(long milliseconds) {
        LockSupport.parkNanos(milliseconds * 1_000_000);
    }

    static void quickStep() {
        pause(20);
    }

    static void slowStep() {
        pause(420);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 300; i++) {
            new Thread(() -> {
                while (true) {
                    LockSupport.park();
                }
            }, "idle-" + i).start();
        }
        if (args.length > 0) {
            new Thread(() -> {
                while (true) {
                    tick();
                }
            }, "ticker").start();
        }
        new Thread(() -> {
            for (int request = 0; ; request++) {
                for (int step = 0; step < 4; step++) {
                    quickStep();
                }
                slowStep();
                System.out.println(request == 0 ? "ready" : "longest=" + longestTick + " request " + request + ".");
            }
        }, "worker").start();
    }
}
