/**
 * A small JVM: has Waiting.step compiled, prints "ready", and then sleeps or, with "busy", runs it.
 *
 * <p>java -Xbatch Waiting [busy]
 */
public final class Waiting {
    private static volatile long sink;
    /** Not final, so that mix may divide by zero for all that the JIT knows, and gets a debug record. */
    private static long odd = 1;

    static long step(long x) {
        for (int i = 0; i < 100; i++) {
            x = mix(x);
        }
        return x;
    }

    static long mix(long x) {
        return x * 6364136223846793005L / (x >>> 29 | odd) + 1;
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 2_000; i++) {
            sink = step(sink);
        }
        System.out.println("ready");
        while (args.length > 0 && args[0].equals("busy")) {
            sink = step(sink);
        }
        Thread.sleep(Long.MAX_VALUE);
    }
}
