import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;

/**
 * Allocates, leaks, waits and throws by known amounts. Runs one job for each line of stdin, and
 * prints "JOB done" after each.
 *
 * <p>java -Xbatch Events
 */
public final class Events {
    private static final Gate GATE = new Gate();
    private static final List<Object> KEPT = new ArrayList<>();
    private static final Object[] CACHE = new Object[1 << 10];
    private static volatile Object sink;

    private static final class Gate {}

    private static final class Often extends RuntimeException {}

    private static final class Seldom extends RuntimeException {}

    /** A template for names that Java cannot spell. */
    public static final class Odd implements LongUnaryOperator {
        @Override
        public long applyAsLong(long x) {
            return größe𝒳(x) + space_newline_(x) + longName(x);
        }

        static long größe𝒳(long x) {
            return x + 1;
        }

        static long space_newline_(long x) {
            return x + 2;
        }

        static long longName(long x) {
            return x + 3;
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String job; (job = in.readLine()) != null; ) {
            run(job);
        }
    }

    static void run(String job) throws Exception {
        switch (job) {
            case "alloc":
                for (int i = 0; i < 512; i++) {
                    threeMegabytes();
                    oneMegabyte();
                }
                break;
            case "alloc for long":
                long rounds = 0;
                for (long end = System.nanoTime() + 8_000_000_000L; System.nanoTime() < end; rounds++) {
                    threeMegabytes();
                    oneMegabyte();
                }
                System.out.println("megabytes " + 4 * rounds);
                break;
            case "leak":
                for (int i = 0; i < 32; i++) {
                    leakMegabyte();
                    threeMegabytes();
                }
                break;
            case "age":
                for (int i = 0; i < 40; i++) {
                    leakMegabyte();
                    cacheMegabyte();
                    Thread.sleep(25);
                }
                break;
            case "lock":
                contend();
                break;
            case "throw":
                for (int i = 0; i < 3_000; i++) {
                    throwAndCatch(i);
                }
                break;
            case "flood":
                throwAtDepth(3_000, 1);
                // The name is in each of the agent's samples.
                Thread.currentThread().setName(new String(new char[1 << 16]).replace('\0', 'n'));
                throwAtDepth(0, 999);
                break;
            case "threads":
                for (int i = 0; i < 25; i++) {
                    start("a worker with a long name " + i, () -> {}).join();
                }
                break;
            case "virtual":
                List<Thread> threads = new ArrayList<>();
                for (int i = 0; i < 200; i++) {
                    threads.add(startVirtual(Events::doEverything));
                }
                for (Thread thread : threads) {
                    thread.join();
                }
                break;
            case "bustle":
                start("bustle", Events::bustle);
                break;
            case "compile":
                compileOddNames();
                break;
            case "fault":
                touchPages();
                break;
            case "gc":
                System.gc();
                break;
            case "exit":
                System.exit(7);
                break;
            default:
                throw new IllegalArgumentException(job);
        }
        System.out.println(job.concat(" done"));
    }

    static void threeMegabytes() {
        for (int i = 0; i < 3 << 10; i++) {
            sink = new byte[1008];
        }
    }

    static void oneMegabyte() {
        for (int i = 0; i < 1 << 14; i++) {
            sink = new long[6];
        }
    }

    /** It replaces the one before. */
    static void cacheMegabyte() {
        for (int i = 0; i < CACHE.length; i++) {
            CACHE[i] = new char[504];
        }
    }

    static void leakMegabyte() {
        for (int i = 0; i < 1 << 10; i++) {
            KEPT.add(new int[252]);
        }
    }

    /** One wait, which lasts at least for the sleep, and at most for the time that it prints. */
    static void contend() throws InterruptedException {
        Thread waiter;
        synchronized (GATE) {
            waiter = start("waiter", Events::passGate);
            while (waiter.getState() != Thread.State.BLOCKED || waiter.getStackTrace().length > 3) {
                Thread.sleep(1);
            }
            Thread.sleep(500);
        }
        waiter.join();
    }

    static void passGate() {
        long start = System.nanoTime();
        synchronized (GATE) {
            sink = System.nanoTime() - start;
        }
        System.out.println("waited ".concat(sink.toString()));
    }

    static void throwAndCatch(int i) {
        try {
            throwOne(i);
        } catch (Often | Seldom error) {
            sink = error;
        }
    }

    static void throwOne(int i) {
        throw i % 3 == 0 ? new Seldom() : new Often();
    }

    static void throwAtDepth(int depth, int count) {
        if (depth > 0) {
            throwAtDepth(depth - 1, count);
            return;
        }
        Often error = new Often();
        for (int i = 0; i < count; i++) {
            try {
                throw error;
            } catch (Often same) {
                sink = same;
            }
        }
    }

    static void doEverything() {
        for (int i = 0; i < 64; i++) {
            sink = new byte[1008];
        }
        throwAndCatch(1);
        Thread.yield();
        synchronized (GATE) {
            LockSupport.parkNanos(200_000);
        }
    }

    /** Every kind of event without end, also on virtual threads where there are any. */
    static void bustle() {
        try {
            while (true) {
                Thread[] threads = {start("one", Events::doEverything), start("two", Events::doEverything),
                    startVirtual(Events::doEverything), startVirtual(Events::doEverything)};
                for (Thread thread : threads) {
                    thread.join();
                }
            }
        } catch (Exception error) {
            error.printStackTrace();
        }
    }

    static Thread start(String name, Runnable job) {
        Thread thread = new Thread(job, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static Thread startVirtual(Runnable job) throws ReflectiveOperationException {
        if (Double.parseDouble(System.getProperty("java.specification.version")) < 21) {
            return start("not virtual", job);
        }
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, job);
    }

    static void touchPages() {
        for (int i = 0; i < 200; i++) {
            KEPT.add(ByteBuffer.allocateDirect(256 << 10));
        }
    }

    static void compileOddNames() throws Exception {
        byte[] bytes = Copier.classBytes("Events$Odd");
        // A name is stored after its length, and 0x2000 is 8,192.
        String longName = "\u0020\0".concat(new String(new char[0x2000]).replace('\0', 'n'));
        bytes = new String(bytes, StandardCharsets.ISO_8859_1)
                .replace("space_newline_", "space newline\n")
                .replace("\0\10longName", longName)
                .getBytes(StandardCharsets.ISO_8859_1);
        LongUnaryOperator odd = Copier.newCopy(bytes);
        KEPT.add(odd);
        for (int i = 0; i < 1_000; i++) {
            odd.applyAsLong(i);
        }
    }
}
