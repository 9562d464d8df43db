import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.atomic.AtomicLong;

/**
 * ManyMethods beside a thread that allocates without pause. Each line on stdin is answered with
 * "LINE=NANOSECONDS;": the longest that this thread stood still since the line before.
 *
 * <p>java -Xbatch -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m Stalls N
 */
public final class Stalls {
    private static final AtomicLong longest = new AtomicLong();
    private static volatile Object sink;
    private static volatile long turns;

    public static void main(String[] args) throws Exception {
        new Thread(() -> {
            try {
                ManyMethods.main(args);
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }).start();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        String line = in.readLine();
        new Thread(Stalls::allocate).start();
        for (; line != null; line = in.readLine()) {
            for (long goal = turns + 2; turns < goal; ) {
                Thread.sleep(1);
            }
            System.out.println(line + "=" + longest.getAndSet(0) + ";");
        }
        System.exit(0);
    }

    private static void allocate() {
        for (long last = System.nanoTime(); ; turns++) {
            sink = new byte[1024];
            long now = System.nanoTime();
            if (now - last > longest.get()) {
                longest.set(now - last);
            }
            last = now;
        }
    }
}
