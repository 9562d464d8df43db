import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.security.MessageDigest;
import java.util.function.LongUnaryOperator;

/**
 * Takes every kind of call that is hard to walk, along paths that are known. Runs until it is killed.
 *
 * <p>java CallGraph PATH_OF_ITS_NATIVE_LIBRARY
 */
public final class CallGraph {
    interface Shape {
        long apply(long x);
    }

    static final class A implements Shape {
        public long apply(long x) {
            return tinyA(x);
        }
    }

    static final class B implements Shape {
        public long apply(long x) {
            return tinyB(x);
        }
    }

    static final class C implements Shape {
        public long apply(long x) {
            return x ^ 5;
        }
    }

    /** A call site that is relinked throws away the code that has inlined its target. */
    private static final java.lang.invoke.MutableCallSite SITE =
            new java.lang.invoke.MutableCallSite(MethodHandles.identity(long.class));

    private static final MethodHandle LINKED = SITE.dynamicInvoker();
    private static final Shape[] SHAPES = {new A(), new B(), new C()};
    private static final LongUnaryOperator LAMBDA = CallGraph::inLambda;
    private static final byte[] BYTES = new byte[1 << 16];
    private static final byte[] COPY = new byte[1 << 16];
    private static MethodHandle handle;
    private static Method method;
    private static MessageDigest sha;
    private static volatile long sink = 1;

    public static void main(String[] args) throws Throwable {
        System.load(args[0]);
        handle = MethodHandles.lookup()
                .findStatic(CallGraph.class, "inHandle", MethodType.methodType(long.class, long.class));
        method = CallGraph.class.getDeclaredMethod("inReflection", long.class);
        sha = MessageDigest.getInstance("SHA-256");
        for (int round = 0; ; round++) {
            sink = megamorphic(sink);
            sink = recurse(sink, 300);
            sink = viaLambda(sink);
            sink = viaHandle(sink);
            sink = viaReflection(sink);
            sink = catcher(sink);
            sink = deoptimised(sink, round);
            sink = inNative(sink);
            copy();
            digest();
            if (round == 10) {
                System.out.println("ready");
            }
        }
    }

    /** The uneven step keeps a safepoint in the loop, so the JVM has a record of it wherever it is inlined. */
    static long spin(long x) {
        for (int i = 0; i < 30_000; i += 1 + (int) (x & 1)) {
            x = x * 6364136223846793005L + (x >>> 29);
        }
        return x;
    }

    static long megamorphic(long x) {
        for (int i = 0; i < 20_000; i++) {
            x = SHAPES[i % 3].apply(x);
        }
        return x;
    }

    static long tinyA(long x) {
        return x * 3 + 1;
    }

    static long tinyB(long x) {
        return x + (x >>> 3);
    }

    static long recurse(long x, int depth) {
        return 1 + (depth == 1 ? bottom(x) : recurse(x, depth - 1));
    }

    static long bottom(long x) {
        return spin(x);
    }

    static long viaLambda(long x) {
        return LAMBDA.applyAsLong(x);
    }

    static long inLambda(long x) {
        return spin(x);
    }

    static long viaHandle(long x) throws Throwable {
        return (long) handle.invokeExact(x);
    }

    static long inHandle(long x) {
        return spin(x);
    }

    static long viaReflection(long x) throws Exception {
        return (Long) method.invoke(null, x);
    }

    static long inReflection(long x) {
        return spin(x);
    }

    static long catcher(long x) {
        for (int i = 0; i < 30; i++) {
            try {
                thrower();
            } catch (IllegalStateException expected) {
                x++;
            }
        }
        return x;
    }

    static void thrower() {
        throw new IllegalStateException();
    }

    static long deoptimised(long x, int round) throws Throwable {
        for (int i = 0; i < 200; i++) {
            x = (long) LINKED.invokeExact(x);
        }
        return relink(x, round);
    }

    /** Its caller's frame is deoptimised while this runs. */
    static long relink(long x, int round) {
        if (round % 100 == 99) {
            SITE.setTarget(MethodHandles.dropArguments(MethodHandles.constant(long.class, x), 0, long.class));
        }
        return spin(x);
    }

    static native long inNative(long x);

    static long calledBack(long x) {
        return spin(x);
    }

    static void copy() {
        for (int i = 0; i < 20; i++) {
            System.arraycopy(BYTES, i, COPY, 0, BYTES.length - i);
        }
    }

    static void digest() {
        sha.update(BYTES, 0, 1 << 15);
    }
}
