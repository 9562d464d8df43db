/**
 * Holds 1,000 coins, has Lodger.work compiled, prints "ready", and runs that method, which also
 * allocates. With a count it ends after that many batches, of about 20 ms each.
 *
 * <p>java -Xbatch Lodger [BATCHES]
 */
public final class Lodger {
    private static final Coin[] COINS = new Coin[1_000];
    private static volatile long[] sink;

    private static final class Coin {}

    static long work(long x) {
        for (int i = 0; i < 1_000; i++) {
            x = x * 6364136223846793005L + (x >>> 29);
        }
        sink = new long[64];
        return sink[0] = x;
    }

    static long batch(long x) {
        for (int i = 0; i < 20_000; i++) {
            x = work(x);
        }
        return x;
    }

    public static void main(String[] args) {
        for (int i = 0; i < COINS.length; i++) {
            COINS[i] = new Coin();
        }
        long x = batch(1);
        System.out.println("ready");
        for (long left = args.length > 0 ? Long.parseLong(args[0]) : Long.MAX_VALUE; left > 0; left--) {
            x = batch(x);
        }
    }
}
