/**
 * Many threads that sleep in `doze`, for ever or for MILLIS at a time, beside one that is busy.
 *
 * <p>java Crowd THREADS [MILLIS]
 */
public final class Crowd {
    private static volatile long sink;

    public static void main(String[] args) {
        long millis = args.length > 1 ? Long.parseLong(args[1]) : Long.MAX_VALUE;
        for (int left = Integer.parseInt(args[0]); left > 0; left--) {
            new Thread(null, () -> doze(millis), "dozer", 256 << 10).start();
        }
        System.out.println("ready");
        while (true) {
            sink = Waiting.step(sink);
        }
    }

    static void doze(long millis) {
        try {
            while (true) {
                Thread.sleep(millis);
            }
        } catch (InterruptedException interruption) {
            throw new IllegalStateException(interruption);
        }
    }
}
