/** Does a known amount of everything that HPROF counts, and exits. */
public class OldProfiled {
    static final Object[] kept = new Object[1000];

    static int leaf(int index) {
        kept[index] = new long[126];
        return index;
    }

    static long spin(int depth) {
        if (depth > 0) {
            return spin(depth - 1) + 1;
        }
        long sum = 0;
        for (long round = 0; round < 200_000_000L; round++) {
            sum += round ^ (sum >> 3);
        }
        return sum;
    }

    public static void main(String[] arguments) {
        for (int index = 0; index < kept.length; index++) {
            leaf(index);
        }
        System.out.println(spin(8));
    }
}
