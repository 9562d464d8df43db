import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Thread GenNNNN interprets class Unloaded$GenNNNN for some 25 ms. Then the class is unloaded, and the next gets its
 * addresses.
 */
public final class Unloaded {
    private static volatile long sink;

    /** The template. */
    public static final class Gen0000 implements Runnable {
        @Override
        public void run() {
            for (int i = 0; i < 40; i++) {
                work();
            }
        }
    }

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void work() {
        long x = sink;
        for (int i = 0; i < 500_000; i++) {
            x = x * 6364136223846793005L + (x >>> 29) + i;
        }
        sink = x;
    }

    private static void runAs(String name, String template) throws Exception {
        byte[] bytes = template.replace("Gen0000", name).getBytes(StandardCharsets.ISO_8859_1);
        Thread thread = new Thread((Runnable) new Loader().define(bytes).getConstructor().newInstance(), name);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Unloaded.class.getResource("Unloaded$Gen0000.class").toURI()));
        for (int round = 1; ; round++) {
            runAs(String.format("Gen%04d", round % 10_000), new String(bytes, StandardCharsets.ISO_8859_1));
            System.gc();
            if (round == 10) {
                System.out.println("ready");
            }
        }
    }
}
