import java.io.IOException;

/**
 * Holds COUNT small objects and a lambda, has dropped 1,000 others, and prints "ready". It then
 * prints "alive" for each line of stdin.
 *
 * <p>java Hoard [COUNT]
 */
public final class Hoard {
    private static final Runnable TASK = () -> {};
    private static Object[] coins;
    private static volatile Object sink;

    private static final class Coin {}

    private static final class Crumb {}

    public static void main(String[] args) throws IOException {
        coins = new Object[args.length > 0 ? Integer.parseInt(args[0]) : 100_000];
        for (int i = 0; i < coins.length; i++) {
            coins[i] = new Coin();
        }
        System.gc();
        for (int i = 0; i < 1_000; i++) {
            sink = new Crumb();
        }
        sink = TASK;
        System.out.println("ready");
        for (int next; (next = System.in.read()) >= 0; ) {
            if (next == '\n') {
                System.out.println("alive");
            }
        }
    }
}
