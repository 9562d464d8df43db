import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/**
 * A service on virtual threads. Two endpoints yield far below their own frames and then compute, "checkout" three
 * times as long as "search". "descent" yields at every depth, "pinned" keeps its carrier waiting all the
 * time, and the others wait for a database that never answers, half of them in an executor.
 *
 * <p>java Endpoints.java WAITING_THREADS
 */
public final class Endpoints {
    private static final Semaphore DATABASE = new Semaphore(0);
    private static volatile long sink;
    private static volatile Object garbage;
    private static ExecutorService executor;

    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static void burn(int steps) {
        long x = sink;
        for (int i = 0; i < steps; i++) {
            x = x * 31 + (x >>> 7);
        }
        sink = x;
    }

    static void filter(int depth, int steps) {
        if (depth > 0) {
            filter(depth - 1, steps);
        } else {
            nap(1);
            burn(steps);
            garbage = new byte[100_000];
        }
    }

    static void checkout() {
        filter(30, 3_000_000);
    }

    static void search() {
        filter(30, 1_000_000);
    }

    static void descend(int depth) {
        nap(1);
        if (depth > 0) {
            descend(depth - 1);
        } else {
            burn(2_000_000);
        }
    }

    /** No JDK can unmount a thread that has a class initialiser on its stack. */
    static final class Pinning {
        static {
            while (sink != 1) {
                holdCarrier();
            }
        }

        static void holdCarrier() {
            nap(50);
        }
    }

    static void waitForDatabase() {
        DATABASE.acquireUninterruptibly();
    }

    public static void main(String[] args) {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "3");
        executor = Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("pooled-", 0).factory());
        for (int i = 0; i < Integer.parseInt(args[0]) / 2; i++) {
            Thread.ofVirtual().name("db-" + i).start(Endpoints::waitForDatabase);
            executor.execute(Endpoints::waitForDatabase);
        }
        Thread.ofVirtual().name("pinned").start(Pinning::new);
        Thread.ofVirtual().name("descent").start(() -> {
            while (true) {
                descend(20);
            }
        });
        // One thread each would give the two endpoints different numbers of requests on a busy machine.
        Thread.ofVirtual().name("acceptor").start(() -> {
            for (int round = 0; ; round++) {
                serve("checkout", Endpoints::checkout);
                serve("search", Endpoints::search);
                if (round == 30) {
                    System.out.println("ready");
                }
            }
        });
        nap(Long.MAX_VALUE);
    }

    static void serve(String name, Runnable endpoint) {
        try {
            Thread.ofVirtual().name(name).start(endpoint).join();
        } catch (InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }
}
