import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CountDownLatch;

/**
 * A program for HPROF. It does each of its arguments, prints "done WORD" after it, and for "listen" does the
 * same with each line of its input.
 *
 * <p>java Profiled spin|calls|accept|contend|virtual|thread|exit|halt|listen...
 */
public final class Profiled {
    static final class Gate {}

    static final class Bell {}

    static final class Point {
        final int x;

        Point(int x) {
            this.x = leaf(x);
        }
    }

    interface Job {
        void run() throws Exception;
    }

    static volatile long sink;
    static Object leaked;

    public static void main(String[] args) throws Exception {
        for (String word : args) {
            perform(word);
        }
    }

    static void perform(String word) throws Exception {
        switch (word) {
            case "spin":
                spin();
                break;
            case "calls":
                calls();
                break;
            case "accept":
                ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                start("acceptor", socket::accept);
                break;
            case "contend":
                contend();
                break;
            case "virtual":
                Runnable work = () -> burn(300_000_000);
                ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work)).join();
                break;
            case "thread":
                start("worker", Profiled::spin).join();
                break;
            case "leak":
                while (true) {
                    leaked = new Object[] {leaked, new byte[1000]};
                }
            case "exit":
                System.exit(7);
                break;
            case "halt":
                Runtime.getRuntime().halt(7);
                break;
            default:
                System.out.println("ready");
                BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
                for (String line; (line = input.readLine()) != null; ) {
                    perform(line);
                }
        }
        if (!Boolean.getBoolean("quiet")) {
            System.out.println("done " + word);
        }
    }

    /** Uses 300 ms of the processor. */
    static void spin() {
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + 300_000_000L;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) {
            burn(2_000_000);
        }
    }

    static void burn(int steps) {
        long value = sink;
        for (int i = 0; i < steps; i++) value = value * 31 + (value >>> 7) + i;
        sink = value;
    }

    static void calls() {
        for (int i = 0; i < 1000; i++) {
            sink += middle(i) + new Point(i).x;
        }
        sink += fibonacci(12);
        for (int i = 0; i < 25; i++) {
            try {
                fail();
            } catch (IllegalStateException expected) {
                sink += leaf(i);
            }
        }
    }

    static int leaf(int x) {
        return x + 1;
    }

    static int middle(int x) {
        return leaf(x) + leaf(-x);
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void fail() {
        throw new IllegalStateException();
    }

    /** Leaves "holder" in a Gate twice over, two threads blocked there for 200 ms, and one waiting on a Bell. */
    static void contend() throws Exception {
        Gate gate = new Gate();
        Bell bell = new Bell();
        await(Thread.State.WAITING, start("holder", () -> {
            synchronized (gate) {
                synchronized (gate) {
                    new CountDownLatch(1).await();
                }
            }
        }), "park");
        for (String name : new String[] {"first", "second"}) {
            await(Thread.State.BLOCKED, start(name, () -> enter(gate)), "enter");
        }
        await(Thread.State.WAITING, start("listener", () -> {
            synchronized (bell) {
                bell.wait(20);
                bell.wait();
            }
        }), "wait");
        Thread.sleep(200);
    }

    static void enter(Gate gate) {
        synchronized (gate) {
            sink++;
        }
    }

    static void await(Thread.State state, Thread thread, String method) throws InterruptedException {
        while (thread.getState() != state || !thread.getStackTrace()[0].getMethodName().startsWith(method)) {
            Thread.sleep(1);
        }
    }

    static Thread start(String name, Job job) {
        Thread thread = new Thread(() -> {
            try {
                job.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
