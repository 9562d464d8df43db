/**
 * Works under DEPTH frames of `descend`. Without a depth, it overflows its stack again and again, and prints
 * "alive" for each byte on stdin.
 *
 * <p>java Deep [DEPTH]
 */
public final class Deep {
    private static volatile long sink;

    public static void main(String[] args) throws Exception {
        for (int round = 0; args.length > 0; round++) {
            descend(Integer.parseInt(args[0]), round < 20 ? 1 : 100_000);
            if (round == 20) {
                System.out.println("ready");
            }
        }
        new Thread(null, Deep::overflow, "overflowing", 300 << 10).start();
        System.out.println("ready");
        while (System.in.read() >= 0) {
            System.out.println("alive");
        }
    }

    static long descend(int depth, int steps) {
        return depth > 1 ? descend(depth - 1, steps) + 1 : work(steps);
    }

    static long work(int steps) {
        for (int step = 0; step < steps; step++) {
            sink = Waiting.step(sink);
        }
        return sink;
    }

    /** Works with the last room that the stack has. */
    static long fall() {
        try {
            return fall() + 1;
        } catch (StackOverflowError error) {
            return work(1000);
        }
    }

    static void overflow() {
        while (true) {
            fall();
        }
    }
}
