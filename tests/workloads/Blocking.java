import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Blocks in known places, and measures for how long. One thread is blocked from the start, in `forever`.
 * Each byte on stdin starts a job, which ends by printing its results as "KEY=NUMBER;" and then "done".
 *
 * <ul>
 *   <li>w: sleeps in `nap`, waits for a lock in `queue`, and runs in `work`.
 *   <li>f: two threads hand a turn back and forth 30,000 times, and then one sleeps in `nap`.
 *   <li>n: twenty threads each `nap` a hundred times for 30 ms.
 *   <li>p: touches 16 MiB of fresh pages in `writeEachPage`.
 * </ul>
 */
public final class Blocking {
    private static final ReentrantLock lock = new ReentrantLock();
    private static volatile Thread turn;
    private static volatile long sink;

    public static void main(String[] args) throws Exception {
        Thread idle = new Thread(Blocking::forever, "idle from the very start");
        idle.setDaemon(true);
        idle.start();
        while (idle.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        System.out.println("ready");
        for (int job; (job = System.in.read()) >= 0; System.out.println("done")) {
            if (job == 'w') {
                waitInTurns();
            } else if (job == 'f') {
                flood();
            } else if (job == 'n') {
                napInCrowd();
            } else {
                touch();
            }
        }
    }

    static void forever() {
        while (true) {
            LockSupport.park();
        }
    }

    static void waitInTurns() throws Exception {
        long napped = 0;
        long queued = 0;
        long worked = 0;
        for (int round = 0; round < 3; round++) {
            napped += nap(400);
            CountDownLatch held = new CountDownLatch(1);
            new Thread(() -> hold(held)).start();
            held.await();
            queued += queue();
            worked += work();
        }
        System.out.println("nap=" + napped + ";queue=" + queued + ";work=" + worked + ";");
    }

    static long nap(long millis) throws InterruptedException {
        long start = System.nanoTime();
        Thread.sleep(millis);
        return System.nanoTime() - start;
    }

    static void hold(CountDownLatch held) {
        lock.lock();
        held.countDown();
        while (!lock.hasQueuedThreads()) {
            LockSupport.parkNanos(1_000_000);
        }
        for (long end = System.nanoTime() + 150_000_000; System.nanoTime() < end; ) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
        lock.unlock();
    }

    static long queue() {
        long start = System.nanoTime();
        lock.lock();
        lock.unlock();
        return System.nanoTime() - start;
    }

    static long work() {
        long start = System.nanoTime();
        while (System.nanoTime() - start < 150_000_000) {
            sink++;
        }
        return System.nanoTime() - start;
    }

    static void flood() throws Exception {
        Thread main = Thread.currentThread();
        Thread other = new Thread(() -> takeTurns(main));
        turn = other;
        other.start();
        takeTurns(other);
        System.out.println("nap=" + nap(1000) + ";");
    }

    static void napInCrowd() throws Exception {
        CountDownLatch left = new CountDownLatch(20);
        for (long thread = left.getCount(); thread > 0; thread--) {
            new Thread(() -> {
                        try {
                            for (int i = 0; i < 100; i++) {
                                nap(30);
                            }
                            left.countDown();
                        } catch (InterruptedException unexpected) {
                            throw new IllegalStateException(unexpected);
                        }
                    })
                    .start();
        }
        left.await();
    }

    static void takeTurns(Thread partner) {
        for (int i = 0; i < 30_000; i++) {
            while (turn != Thread.currentThread()) {
                LockSupport.park();
            }
            turn = partner;
            LockSupport.unpark(partner);
        }
    }

    static void touch() throws Exception {
        Path file = Files.createTempFile("pages", "");
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            Files.delete(file);
            open.setLength(4096 << 12);
            ByteBuffer pages =
                    open.getChannel().map(FileChannel.MapMode.PRIVATE, 0, open.length());
            writeEachPage(pages);
        }
    }

    static void writeEachPage(ByteBuffer pages) {
        for (int at = 0; at < pages.capacity(); at += 4096) {
            pages.put(at, (byte) 1);
        }
    }
}
