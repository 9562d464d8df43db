import java.util.function.LongUnaryOperator;

/**
 * Forty times, has the method of a new class compiled and collects that class at once.
 *
 * <p>java -Xbatch -XX:TieredStopAtLevel=1 ShortLived
 */
public final class ShortLived {
    private static volatile long sink;

    public static final class Unit implements LongUnaryOperator {
        @Override
        public long applyAsLong(long x) {
            for (int i = 0; i < 3; i++) {
                x = x * 3 + 1;
            }
            return x;
        }
    }

    private static void compileCopy(byte[] bytes) throws Exception {
        LongUnaryOperator copy = Copier.newCopy(bytes);
        // The JVM's own threads come to rest meanwhile.
        Thread.sleep(25);
        for (int call = 0; call < 400; call++) {
            sink += copy.applyAsLong(call);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Copier.classBytes("ShortLived$Unit");
        for (int round = 0; round < 40; round++) {
            compileCopy(bytes);
            System.gc();
        }
        System.out.println("done");
    }
}
