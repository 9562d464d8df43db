import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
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

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (InputStream in = Restless.class.getResourceAsStream("ManyMethods$Unit.class")) {
            bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
        }
        new Thread(Restless::echo, "echo").start();
        System.out.println("ready");
        for (; ; rounds++) {
            for (int i = 0; i < 20; i++) {
                LongUnaryOperator copy =
                        (LongUnaryOperator) new Loader().define(bytes).getConstructor().newInstance();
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
