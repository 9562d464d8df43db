import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Exchanger;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds objects whose sizes are hard to tell from their fields, and then does nothing. With the argument
 * "exhaust" it first has an OutOfMemoryError.
 */
public class Shapes {
    static class Mixed1 { byte a; }
    static class Mixed2 extends Mixed1 { long a; }
    static class Mixed3 extends Mixed2 { short a; Object b; }
    static class Mixed4 extends Mixed3 { boolean a; double b; char c; }
    static class Mixed5 extends Mixed4 {}
    static class Mixed6 extends Mixed5 { Object a; long b; }
    static class Mixed7 extends Mixed6 { byte a, b, c; float d; }
    static class Mixed8 extends Mixed7 { long a; short b; byte c, d, e; Object f, g, h; }

    static class Bytes1 { byte a; }
    static class Bytes2 extends Bytes1 { byte a; }
    static class Bytes3 extends Bytes2 { byte a; }
    static class Bytes4 extends Bytes3 { byte a; }
    static class Bytes5 extends Bytes4 { int a; long b; }

    static class Statics {
        static Object a;
        static long b;
        static int c;
    }

    static class Thread1 extends Thread {}
    static class Thread2 extends Thread1 { byte a; Object b; }
    static class Thread3 extends Thread2 { long a; int b; Object c; }
    static class Thread4 extends Thread3 { short a; }

    static class Loader1 extends ClassLoader { byte a; }
    static class Loader2 extends Loader1 { long a; Object b; }

    static class Pool1 extends ForkJoinPool { Object a; }
    static class Pool2 extends Pool1 { long a; Object b; }
    static class Pool3 extends Pool2 { long a; byte b; Object c; }
    static class Pool4 extends Pool3 { long a; short b; Object c; }

    static class Worker extends ForkJoinWorkerThread {
        int a;

        Worker(ForkJoinPool pool) { super(pool); }
    }

    static class Error1 extends InternalError { byte a; }
    static class Error2 extends Error1 { byte a, b, c; }
    static class Error3 extends Error2 { long a; }

    static class Site extends MutableCallSite {
        int a;

        Site() { super(MethodType.methodType(void.class)); }
    }

    /** Each is followed by garbage of one size, which a collector may leave there as a gap. */
    static class BeforeGap { int a; }

    static final List<Object> kept = new ArrayList<>();
    static volatile Object garbage;

    public static void main(String[] args) throws Exception {
        keepInstances();
        keepArrays();
        keepRareClassesOfTheJdk();
        parkVirtualThreads();
        if (args.length > 0) {
            try {
                garbage = new long[1 << 28];
            } catch (OutOfMemoryError expected) {
                kept.add(expected);
            }
        }
        System.out.println("ready");
        while (true) {
            LockSupport.park();
        }
    }

    static void keepInstances() throws Exception {
        for (Class<?> type : Shapes.class.getDeclaredClasses()) {
            if (type != Worker.class) {
                kept.add(type.getDeclaredConstructor().newInstance());
                garbage = new byte[40];
            }
        }
        kept.add(new Worker(new ForkJoinPool()));
        kept.add(new InternalError());
        kept.add(MethodHandles.lookup().findStatic(Shapes.class, "keepArrays", MethodType.methodType(void.class)));
        for (int i = 0; i < 200; i++) {
            kept.add(new BeforeGap());
            garbage = new byte[272];
            kept.add(new byte[8000]);
        }
    }

    static void keepArrays() {
        Class<?>[] elements = {boolean.class, byte.class, char.class, short.class, int.class, float.class,
                               long.class, double.class, Mixed1.class, long[].class};
        for (Class<?> element : elements) {
            for (int length = 0; length < 300; length += length < 40 ? 1 : 37) {
                kept.add(Array.newInstance(element, length));
            }
        }
        kept.add(new byte[1_200_001]);
        kept.add(new Mixed1[300_001]);
    }

    static void keepRareClassesOfTheJdk() throws Exception {
        Exchanger<Object> exchanger = new Exchanger<>();
        try {
            exchanger.exchange(null, 1, TimeUnit.NANOSECONDS);
        } catch (TimeoutException expected) {
            kept.add(exchanger);
        }
        // These have padding or hidden fields, and most come about only in a race.
        Class<?> unsafeClass = Class.forName("sun.misc.Unsafe");
        java.lang.reflect.Field unsafe = unsafeClass.getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        Method allocate = unsafeClass.getMethod("allocateInstance", Class.class);
        for (String name : new String[] {"java.util.concurrent.ConcurrentHashMap$CounterCell",
                                         "java.util.concurrent.atomic.Striped64$Cell",
                                         "java.util.concurrent.ForkJoinPool$WorkQueue",
                                         "java.util.concurrent.Exchanger$Slot",
                                         "java.util.concurrent.SubmissionPublisher$BufferedSubscription",
                                         "java.lang.StackFrameInfo",
                                         "jdk.internal.reflect.ConstantPool"}) {
            try {
                kept.add(allocate.invoke(unsafe.get(null), Class.forName(name)));
            } catch (ClassNotFoundException ofALaterJdk) {
                continue;
            }
        }
    }

    static void parkVirtualThreads() throws Exception {
        Method start;
        try {
            start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        } catch (NoSuchMethodException ofALaterJdk) {
            return;
        }
        for (int i = 0; i < 20; i++) {
            int depth = 7 * i;
            Thread thread = (Thread) start.invoke(null, (Runnable) () -> parkAt(depth));
            while (thread.getState() != Thread.State.WAITING) {
                Thread.yield();
            }
            kept.add(thread);
        }
    }

    static void parkAt(int depth) {
        if (depth > 0) {
            parkAt(depth - 1);
        }
        while (true) {
            LockSupport.park();
        }
    }
}
