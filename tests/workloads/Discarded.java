import java.nio.file.Files;
import java.nio.file.Paths;

/** Thread "discarded" is of a class with a loader of its own. At the first input it ends, and that class is unloaded. */
public final class Discarded {
    public static final class Reader extends Thread {
        @Override
        public void run() {
            try {
                System.out.println("ready");
                System.in.read();
            } catch (java.io.IOException error) {
                throw new IllegalStateException(error);
            }
        }
    }

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    private static void runOnce() throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Discarded.class.getResource("Discarded$Reader.class").toURI()));
        Thread thread = (Thread) new Loader().define(bytes).getConstructor().newInstance();
        thread.setName("discarded");
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        runOnce();
        for (int round = 1; ; round++) {
            System.gc();
            System.out.println("collection " + round);
            System.in.read();
        }
    }
}
