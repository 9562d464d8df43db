/** Spends much of its time in the JVM's signal handler, if it is interpreted. */
public final class Trapping {
    private static volatile long sink;

    static int lengthOf(int[] array) {
        try {
            return array.length;
        } catch (NullPointerException expected) {
            return 0;
        }
    }

    public static void main(String[] args) {
        int[] array = new int[1];
        System.out.println("ready");
        for (long round = 0; ; round++) {
            sink += lengthOf(round % 2 == 0 ? null : array);
        }
    }
}
