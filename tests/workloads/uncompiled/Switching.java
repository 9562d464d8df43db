import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Loops that do nothing but switch threads. Runs one for each line of stdin, and prints "done" after each.
 *
 * <p>java Switching.java, on JDK 21 or later
 */
public final class Switching {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        ReentrantLock fair = new ReentrantLock(true);
        for (String job; (job = in.readLine()) != null; ) {
            switch (job) {
                case "yield" -> repeat(Thread.ofVirtual(), 100, 50_000, Thread::yield);
                case "park" -> repeat(Thread.ofPlatform(), 1, 5_000_000, () -> {
                    LockSupport.unpark(Thread.currentThread());
                    LockSupport.park(Switching.class);
                });
                case "fair" -> repeat(Thread.ofPlatform(), 8, 5_000, () -> {
                    fair.lock();
                    fair.unlock();
                });
                default -> throw new IllegalArgumentException(job);
            }
            System.out.println("done");
        }
    }

    static void repeat(Thread.Builder builder, int count, int times, Runnable step) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(builder.start(() -> {
                for (int time = 0; time < times; time++) {
                    step.run();
                }
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
