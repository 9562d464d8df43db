import java.util.concurrent.locks.LockSupport;

/** One worker among 300 idle threads. Each of its requests has four waits of 20 ms and one of 420 ms. */
public final class Steps {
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
        new Thread(() -> {
            for (int request = 0; ; request++) {
                for (int step = 0; step < 4; step++) {
                    quickStep();
                }
                slowStep();
                System.out.println(request == 0 ? "ready" : "request " + request + ".");
            }
        }, "worker").start();
    }
}
