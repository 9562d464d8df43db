import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.function.LongUnaryOperator;

/**
 * Loads, compiles and unloads classes and collects, without pause. Each line on stdin is echoed
 * after a whole new round of that, which shows that the JVM still works.
 *
 * <p>java -Xbatch Restless
 */
public final class Restless {
    private static volatile long sink;
    private static volatile long rounds;

    public static void main(String[] args) throws Exception {
        byte[] bytes = Copier.classBytes("ManyMethods$Unit");
        new Thread(Restless::echo, "echo").start();
        System.out.println("ready");
        for (; ; rounds++) {
            for (int i = 0; i < 20; i++) {
                LongUnaryOperator copy = Copier.newCopy(bytes);
                for (int call = 0; call < (i == 0 ? 8_000 : 300); call++) {
                    sink += copy.applyAsLong(call);
                }
            }
            System.gc();
        }
    }

    private static void echo() {
        try (BufferedReader in = new BufferedReader(new InputStreamReader(System.in))) {
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                for (long goal = rounds + 2; rounds < goal; ) {
                    Thread.sleep(5);
                }
                System.out.println(line);
            }
        } catch (IOException | InterruptedException error) {
            error.printStackTrace();
        }
        System.exit(0);
    }
}
