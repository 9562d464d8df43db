import java.io.IOException;

/**
 * After a line on stdin, collects ten times and prints the System.nanoTime before and after each.
 *
 * <p>java Pauses
 */
public final class Pauses {
    private static volatile long sink;

    public static void main(String[] args) throws IOException, InterruptedException {
        System.out.println("ready");
        System.in.read();
        for (int round = 0; round < 10; round++) {
            long start = System.nanoTime();
            System.gc();
            long end = System.nanoTime();
            System.out.println("collected " + start + " " + end);
            while (System.nanoTime() < end + 100_000_000) {
                sink += Waiting.step(sink);
            }
        }
        System.out.println("done");
        Thread.sleep(Long.MAX_VALUE);
    }
}
