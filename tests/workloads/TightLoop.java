/**
 * Never leaves a loop that calls a short method, and so would be far slower in the interpreter.
 *
 * <p>java TightLoop [SHORT_CALLS_BEFORE]
 */
public final class TightLoop {
    private static volatile long sink;
    /** Volatile, so that the loop is not a counted one, and keeps its safepoint. */
    private static volatile long rounds = 100;

    static long mix(long x) {
        return (x * 31 + (x >>> 7)) * 6364136223846793005L;
    }

    static void run() {
        for (long round = 0; round < rounds; round++) {
            sink = mix(mix(sink));
        }
    }

    public static void main(String[] args) {
        for (int call = args.length > 0 ? Integer.parseInt(args[0]) : 0; call > 0; call--) {
            run();
        }
        System.out.println("ready");
        rounds = Long.MAX_VALUE;
        run();
    }
}
