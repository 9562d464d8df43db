import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.CyclicBarrier;

/**
 * Allocates a known mix of sizes. Each line of stdin is a job: "pool ROUNDS REQUESTS" has each of the threads
 * that the argument asks for serve that many requests in each round, with a collection after it. "quiet
 * ROUNDS REQUESTS" only makes the tiny objects, and has no collections. "fresh THREADS REQUESTS" starts one
 * thread after another.
 */
public class MixedSizes {
    static volatile Object sink;
    static volatile int requests;
    static volatile boolean isQuiet;

    /** 64 objects of 32 bytes. */
    static void tiny() {
        for (int i = 0; i < 64; i++) {
            sink = new long[2];
        }
    }

    static void small() {
        sink = new byte[10 * 1024 - 16];
    }

    static void medium() {
        sink = new byte[40 * 1024 - 16];
    }

    static void large() {
        sink = new byte[64 * 1024 - 16];
    }

    static void serve() {
        for (int i = 0; i < requests; i++) {
            tiny();
            if (!isQuiet) {
                small();
                medium();
                large();
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        int threads = Integer.parseInt(arguments[0]);
        CyclicBarrier barrier = new CyclicBarrier(threads + 1);
        for (int i = 0; i < threads; i++) {
            Thread worker = new Thread(() -> {
                try {
                    for (;;) {
                        barrier.await();
                        serve();
                        barrier.await();
                    }
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            }, "worker-" + i);
            worker.setDaemon(true);
            worker.start();
        }
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String job; (job = in.readLine()) != null; System.out.println(job.concat(" done"))) {
            String[] words = job.split(" ");
            requests = Integer.parseInt(words[2]);
            isQuiet = words[0].equals("quiet");
            for (int i = Integer.parseInt(words[1]); i > 0; i--) {
                if (words[0].equals("fresh")) {
                    Thread thread = new Thread(MixedSizes::serve);
                    thread.start();
                    thread.join();
                    continue;
                }
                barrier.await();
                barrier.await();
                if (!isQuiet) {
                    System.gc();
                }
            }
        }
    }
}
