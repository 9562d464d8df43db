import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;

/**
 * Allocates known numbers of objects, each kind in a method of its own.
 *
 * <p>java Allocator STEP..., with the steps that {@link #step} lists.
 */
public final class Allocator {
    static final class Kept {
        Kept previous;
    }

    static final class Dropped {}

    static final class Tree {
        Tree left;
        long secret = 0x5345435245543432L;
        Object right;
    }

    /** Loaded again by a loader of its own. */
    public static final class Plugin {
        public static Object last;

        static {
            for (int i = 0; i < 700; i++) {
                last = new Plugin();
            }
        }
    }

    static Kept kept;
    static Tree tree;
    static Object[] large;
    static Object ballast;
    static volatile Object sink;

    public static void main(String[] steps) throws Exception {
        for (String step : steps) {
            step(step);
        }
    }

    static void step(String step) throws Exception {
        switch (step) {
            case "keep": keep(50_000); break;
            case "drop": drop(20_000); break;
            case "churn": drop(3_500_000); break;
            case "tree": plant(); break;
            case "threads": dropOnThreads(); break;
            case "virtual": dropOnVirtualThreads(); break;
            case "mixed": dropAmongArrays(); break;
            case "local": sumLocally(); break;
            case "deep": descend(300); break;
            case "unload": unload(); break;
            case "fill": fillHeap(); break;
            case "busy": inBackground(() -> drop(Integer.MAX_VALUE)); break;
            case "spin": inBackground(Allocator::spin); break;
            case "wait":
                System.out.println("ready");
                System.in.read();
                break;
            default: throw new IllegalArgumentException(step);
        }
    }

    static void keep(int count) {
        for (int i = 0; i < count; i++) {
            Kept next = new Kept();
            next.previous = kept;
            kept = next;
        }
    }

    static void drop(int count) {
        for (int i = 0; i < count; i++) {
            sink = new Dropped();
        }
        sink = null;
    }

    static void plant() {
        tree = new Tree();
        tree.left = new Tree();
        tree.right = new Object[] {null, tree.left, new byte[] {'P', 'R', 'I', 'V', 'A', 'T', 'E', '4', '2'}};
        large = new Object[200_000];
        large[199_999] = new long[200_000];
    }

    static void dropAmongArrays() {
        for (int length = 1; length < 4_000_000; length += length / 2 + 1) {
            sink = new byte[length];
            drop(100);
        }
    }

    static final class Local {
        int sum;
    }

    /** Escape analysis would remove the objects. */
    static void sumLocally() {
        for (int i = 0; i < 100_000; i++) {
            sumUpTo(i & 7);
        }
    }

    static int sumUpTo(int last) {
        Local local = new Local();
        for (int i = 0; i < last; i++) {
            local.sum += local.sum % 3 + i;
        }
        return local.sum;
    }

    static void dropOnThreads() throws InterruptedException {
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> drop(3_000), "dropper");
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void dropOnVirtualThreads() throws Exception {
        Runnable task = () -> {
            drop(10);
            Thread.yield();
            drop(10);
        };
        for (int i = 0; i < 100; i++) {
            ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
        }
    }

    static void descend(int levels) {
        if (levels > 1) {
            descend(levels - 1);
        } else {
            drop(1);
        }
    }

    static void unload() throws Exception {
        for (WeakReference<Class<?>> plugin = loadPlugin(); plugin.get() != null; ) {
            System.gc();
        }
    }

    static WeakReference<Class<?>> loadPlugin() throws Exception {
        URL[] path = {Allocator.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            return new WeakReference<>(Class.forName("Allocator$Plugin", true, loader));
        }
    }

    static void fillHeap() {
        Runtime runtime = Runtime.getRuntime();
        // What the exit needs is loaded while there is room.
        runtime.removeShutdownHook(new Thread());
        for (int length = 1 << 14; length > 0; length /= 8) {
            try {
                while (true) {
                    Object[] link = new Object[length];
                    link[0] = ballast;
                    ballast = link;
                }
            } catch (OutOfMemoryError expected) {
                // Smaller ones may still fit.
            }
        }
        runtime.halt(0);
    }

    static void spin() {
        while (true) {
            sink = "";
        }
    }

    static void inBackground(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        while (sink == null) {
            Thread.yield();
        }
    }
}
