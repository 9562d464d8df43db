/**
 * Serves each request on a new thread that soon ends, and has a name too long for the kernel.
 *
 * <p>java Requests
 */
public final class Requests {
    private static volatile long sink;

    static void serve() {
        for (long end = System.nanoTime() + 40_000_000; System.nanoTime() < end; ) {
            sink += Waiting.step(sink);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println("ready");
        for (int number = 0; ; number++) {
            Thread thread = new Thread(Requests::serve, "handler of request " + number + " of the shop");
            thread.start();
            thread.join();
        }
    }
}
