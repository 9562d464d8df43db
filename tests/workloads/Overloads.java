/**
 * Spends its time in two methods of one name or, given a library, in a native function that never returns.
 *
 * <p>java Overloads [LIBRARY]
 */
public final class Overloads {
    private static volatile long sink;

    public static void main(String[] args) {
        System.out.println("ready");
        if (args.length > 0) {
            System.load(args[0]);
            serve();
        }
        while (true) {
            add(1);
            add("a");
        }
    }

    static native void serve();

    static void add(int step) {
        for (int i = 0; i < 100_000; i++) {
            sink += step;
        }
    }

    static void add(String text) {
        for (int i = 0; i < 100_000; i++) {
            sink += text.length();
        }
    }
}
