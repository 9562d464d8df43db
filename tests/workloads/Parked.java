import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The threads "parked-N" each stop in a different way, under methods that have been compiled and inlined. */
public final class Parked {
    private interface Stop {
        void now() throws Exception;
    }

    private static final Object HELD = new Object();
    private static volatile long sink;

    static void descend(int depth, Stop stop) throws Exception {
        if (depth == 0) {
            stop.now();
        } else {
            pass(depth - 1, stop);
        }
        sink++;
    }

    static void pass(int depth, Stop stop) throws Exception {
        descend(depth, stop);
    }

    static void run(Stop stop) {
        try {
            descend(20, stop);
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    static void enter() {
        synchronized (HELD) {
            sink++;
        }
    }

    static synchronized void await() throws InterruptedException {
        Parked.class.wait();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30_000; i++) {
            run(i % 3 == 0 ? () -> sink++ : i % 3 == 1 ? () -> sink-- : Parked::enter);
        }
        Stop[] stops = {
            () -> Thread.sleep(Long.MAX_VALUE),
            new CountDownLatch(1)::await,
            () -> new LinkedBlockingQueue<>().poll(1, TimeUnit.DAYS),
            Parked::await,
            () -> Stream.of(1, 2).map(n -> n + 1).forEach(n -> run(Parked::await)),
            Parked::enter,
        };
        synchronized (HELD) {
            for (int i = 0; i < stops.length; i++) {
                Stop stop = stops[i];
                Thread thread = new Thread(() -> run(stop), "parked-" + i);
                thread.start();
                while (thread.getState() == Thread.State.RUNNABLE) {
                    Thread.sleep(1);
                }
            }
            System.out.println("ready");
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}
