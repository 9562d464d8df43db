import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * Spins in early() until a line arrives on stdin, then in late(), which has not run before. The next line
 * ends it. Its thread's name has escape bytes in it.
 *
 * <p>java Latecomer
 */
public final class Latecomer {
    private static volatile boolean isLate;
    private static volatile long sink;

    public static void main(String[] args) throws IOException {
        Thread worker = new Thread(Latecomer::work, "w\u001b[2J\u00e9rker");
        worker.setDaemon(true);
        worker.start();
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        input.readLine();
        isLate = true;
        input.readLine();
    }

    private static void work() {
        while (true) {
            sink = isLate ? late(sink) : early(sink);
        }
    }

    private static long early(long x) {
        for (int i = 0; i < 10_000; i++) {
            x = x * 6364136223846793005L + (x >>> 29);
        }
        return x;
    }

    private static long late(long x) {
        for (int i = 0; i < 10_000; i++) {
            x = x * 2862933555777941757L + (x >>> 31);
        }
        return x;
    }
}
