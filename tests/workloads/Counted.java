import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.instrument.ClassDefinition;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/**
 * Calls methods a known number of times. Runs one job for each line of stdin, and prints "JOB done"
 * after each. The classes to instrument are those whose names begin with Counted$In.
 *
 * <p>java Counted
 */
public final class Counted {
    static volatile long sink;

    /** It is not instrumented, and calls a method that is. */
    static class Base {
        Base(boolean fails) {
            if (fails) {
                throw new IllegalArgumentException();
            }
            hook();
        }

        void hook() {}
    }

    static class InChild extends Base {
        InChild(boolean fails) {
            super(fails);
        }

        @Override
        void hook() {
            sink++;
        }
    }

    static final class InGrandchild extends InChild implements Comparable<InGrandchild> {
        InGrandchild(int mode) {
            super(new StringBuilder().append(InWork.checked(mode)).length() > 1 ? false : mode == 1);
        }

        @Override
        public int compareTo(InGrandchild other) {
            return 0;
        }
    }

    static final class InWork {
        static long leaf(long x) {
            return x * 31 + 7;
        }

        static void outer() {
            for (int i = 0; i < 10; i++) {
                sink += leaf(i);
            }
        }

        static int fibonacci(int n) {
            return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
        }

        static int checked(int mode) {
            if (mode == 2) {
                throw new IllegalArgumentException();
            }
            return mode;
        }

        static synchronized double passesOn(int mode, long wide, double wider) {
            synchronized (InWork.class) {
                switch (checked(mode)) {
                    case 0:
                        return wide;
                    case 1000:
                        return 0;
                    default:
                        return wider;
                }
            }
        }

        static IntUnaryOperator adder(int n) {
            return x -> x + n;
        }

        static void overflow() {
            overflow();
        }

        static void request(int milliseconds) throws InterruptedException {
            long start = System.nanoTime();
            spin(2);
            query(milliseconds);
            requestTime += System.nanoTime() - start;
        }

        static void query(int milliseconds) throws InterruptedException {
            long start = System.nanoTime();
            Thread.sleep(milliseconds);
            queryTime += System.nanoTime() - start;
        }

        static void task() {
            sink += leaf(1);
            Thread.yield();
            try {
                query(1);
            } catch (InterruptedException never) {
                throw new IllegalStateException(never);
            }
            sink += leaf(2);
        }

        static void stuck(CountDownLatch entered) {
            entered.countDown();
            while (true) {
                java.util.concurrent.locks.LockSupport.park();
            }
        }

        static String version(int customerId) {
            return "version-1";
        }

        static synchronized void guarded() {
            sink++;
        }

        static void forever() {
            while (true) {
                sink += leaf(sink);
            }
        }

        static native void unbound();

        /** Its bytecode index, which the probes shift. JDK 8 tells only how often a class was replaced. */
        static Object where() throws Exception {
            if (System.getProperty("java.version").startsWith("1.8")) {
                Field count = Class.class.getDeclaredField("classRedefinedCount");
                count.setAccessible(true);
                return count.getInt(InWork.class) % 2;
            }
            Class<?> walker = Class.forName("java.lang.StackWalker");
            Function<Stream<?>, Object> first = (Stream<?> frames) -> frames.findFirst().get();
            Object frame = walker.getMethod("walk", Function.class).invoke(walker.getMethod("getInstance").invoke(null), first);
            return Class.forName("java.lang.StackWalker$StackFrame").getMethod("getByteCodeIndex").invoke(frame);
        }
    }

    static final class InLate {
        static void run() {
            sink++;
        }
    }

    /** It is loaded before the recording, and linked during it. */
    static final class InUnlinked {
        static void run() {
            sink++;
        }
    }

    public static final class InSandbox implements Runnable {
        @Override
        public void run() {}
    }

    static long requestTime;
    static long queryTime;

    public static void main(String[] args) throws Exception {
        new InGrandchild(0);
        Class.forName("Counted$InUnlinked", false, Counted.class.getClassLoader());
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String job; (job = args.length > 0 ? args[0] : in.readLine()) != null; ) {
            run(job);
            System.out.println(job + " done");
            if (args.length > 0) {
                System.exit(0);
            }
        }
    }

    static void run(String job) throws Exception {
        switch (job) {
            case "known":
                known();
                break;
            case "flood":
                inThreads(4, Thread::new, () -> {
                    for (int i = 0; i < 500; i++) {
                        often();
                        seldom();
                    }
                });
                break;
            case "times":
                for (int i = 0; i < 40; i++) {
                    InWork.request(i == 20 ? 400 : 3);
                }
                System.out.println("request " + requestTime + " query " + queryTime);
                break;
            case "overflow":
                for (int i = 0; i < 5; i++) {
                    try {
                        InWork.overflow();
                    } catch (StackOverflowError expected) {
                        InWork.outer();
                    }
                }
                break;
            case "virtual":
                inThreads(10_000, virtualThreads(), InWork::task);
                break;
            case "stuck":
                CountDownLatch entered = new CountDownLatch(1);
                daemon("stuck", () -> InWork.stuck(entered));
                entered.await();
                break;
            case "version":
                System.out.println(InWork.version(0) + " " + InWork.class.getDeclaredMethod("version", int.class).getParameters()[0].getName());
                break;
            case "swap":
                String file = new String(bytesOf("Counted$InWork"), StandardCharsets.ISO_8859_1);
                byte[] changed = file.replace("version-1", "version-2").getBytes(StandardCharsets.ISO_8859_1);
                Redefined.instrumentation.redefineClasses(new ClassDefinition(InWork.class, changed));
                break;
            case "stall":
                stall();
                break;
            case "renamed":
                inThreads(1, Thread::new, Counted::underTwoNames);
                break;
            case "virtual renamed":
                inThreads(1, virtualThreads(), Counted::underTwoNames);
                break;
            case "forever":
                long before = sink;
                daemon("forever", InWork::forever);
                while (sink == before) {
                    Thread.yield();
                }
                break;
            case "load":
                for (int i = 0; i < 2; i++) {
                    daemon("load", () -> {
                        while (true) {
                            known();
                        }
                    });
                }
                break;
            case "sandbox":
                runInSandbox();
                break;
            case "loop":
                for (int i = 0; i < 10_000; i++) {
                    seldom();
                }
                break;
            default:
                System.out.println("at " + InWork.where());
        }
    }

    @SuppressWarnings("unchecked")
    static void known() {
        for (int i = 0; i < 20_000; i++) {
            InWork.outer();
            try {
                sink += (long) InWork.passesOn(i % 4, 1, 2);
            } catch (IllegalArgumentException expected) {
                sink += InWork.adder(i).applyAsInt(1);
            }
        }
        for (int i = 0; i < 3000; i++) {
            try {
                Comparable<Object> made = (Comparable<Object>) (Object) new InGrandchild(i % 3);
                sink += made.compareTo(made);
            } catch (IllegalArgumentException expected) {
                InLate.run();
            }
        }
        sink += InWork.fibonacci(20);
        InUnlinked.run();
    }

    static ThreadFactory virtualThreads() throws Exception {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    static void underTwoNames() {
        for (int i = 0; i < 100; i++) {
            Thread.currentThread().setName(i < 90 ? "common" : "rare");
            seldom();
        }
    }

    /** 600 threads wait for 300 ms or more to enter a synchronized method, and then all do. */
    static void stall() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        synchronized (InWork.class) {
            for (int i = 0; i < 600; i++) {
                threads.add(new Thread(InWork::guarded));
                threads.get(i).start();
            }
            while (threads.stream().anyMatch(thread -> thread.getState() != Thread.State.BLOCKED)) {
                Thread.sleep(1);
            }
            Thread.sleep(300);
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static byte[] bytesOf(String name) throws Exception {
        return Files.readAllBytes(Paths.get(Counted.class.getResource(name + ".class").toURI()));
    }

    static void often() {
        for (int i = 0; i < 3000; i++) {
            sink = InWork.leaf(i);
        }
    }

    static void seldom() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            sum += InWork.leaf(sum);
        }
        sink = sum;
    }

    static void spin(int milliseconds) {
        for (long end = System.nanoTime() + milliseconds * 1_000_000L; System.nanoTime() < end; ) {
            sink++;
        }
    }

    static void daemon(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    static void inThreads(int count, ThreadFactory factory, Runnable work) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(factory.newThread(work));
            threads.get(i).setName("worker-" + i);
            threads.get(i).start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void runInSandbox() throws Exception {
        byte[] bytes = bytesOf("Counted$InSandbox");
        ClassLoader sandbox = new ClassLoader(null) {
            @Override
            protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
                if (name.equals("java.lang.Object") || name.equals("java.lang.Runnable")) {
                    return Class.forName(name);
                }
                if (name.equals("Counted$InSandbox")) {
                    return defineClass(name, bytes, 0, bytes.length);
                }
                throw new ClassNotFoundException(name);
            }
        };
        ((Runnable) sandbox.loadClass("Counted$InSandbox").getConstructor().newInstance()).run();
    }
}
