/**
 * Runs for a moment, and then has a JVM for Split take its place in this process.
 *
 * <p>java Relaunch LIBRARY
 */
public final class Relaunch {
    private static volatile long sink;

    private static native void exec(String java, String classPath);

    public static void main(String[] args) {
        System.load(args[0]);
        for (long end = System.nanoTime() + 500_000_000; System.nanoTime() < end; ) {
            sink += Waiting.step(sink);
        }
        exec(System.getProperty("java.home") + "/bin/java", System.getProperty("java.class.path"));
    }
}
