import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Holds memory in one way, and dumps its heap. java Holders WAY FILE.hprof */
public final class Holders {
    static final class Knot {
        Knot left;
        Knot right;
        Object[] more;
        long[] load;
    }

    static final class Soft {}

    static final class Weak {}

    static final class Dead {}

    static final class Parked {}

    static final class Dying {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() throws InterruptedException {
            FINALIZING.countDown();
            new CountDownLatch(1).await();
        }
    }

    public static final class Plugin {
        static final byte[] TABLE = new byte[50_000];
    }

    static final List<Object> KEPT = new ArrayList<>();
    static final ThreadLocal<List<byte[]>> REQUESTS = ThreadLocal.withInitial(ArrayList::new);
    static final CountDownLatch FINALIZING = new CountDownLatch(1);

    public static void main(String[] args) throws Exception {
        Holders.class.getDeclaredMethod(args[0]).invoke(null);
        dump(args[1], !args[0].equals("strengths"));
        System.exit(0);
    }

    static void dump(String file, boolean isLive) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(file, isLive);
    }

    static void knots() {
        Random random = new Random(1);
        Knot[] all = new Knot[2000];
        for (int i = all.length - 1; i >= 0; i--) {
            all[i] = new Knot();
        }
        for (int i = 0; i < all.length; i++) {
            all[i].left = all[Math.min(all.length - 1, i + 1 + random.nextInt(3))];
            all[i].right = random.nextInt(3) == 0 ? all[Math.max(0, Math.min(all.length - 1, i - 20 + random.nextInt(40)))] : null;
            all[i].more = random.nextInt(50) == 0 ? new Object[] {all[random.nextInt(all.length)]} : null;
            all[i].load = new long[random.nextInt(20)];
        }
        KEPT.add(all[0]);
    }

    static void longList() {
        KEPT.add(new java.util.LinkedList<>(java.util.Collections.nCopies(10_000_000, null)));
    }

    static void strengths() throws Exception {
        for (int i = 0; i < 40; i++) {
            new Dying();
        }
        System.gc();
        FINALIZING.await();
        for (int i = 0; i < 30; i++) {
            KEPT.add(new SoftReference<>(new Soft()));
            KEPT.add(new WeakReference<>(i < 20 ? new Weak() : null));
            KEPT.add(i < 10 ? new Dead() : null);
        }
        KEPT.removeIf(object -> object instanceof Dead);
    }

    private static URLClassLoader loadPlugin() throws Exception {
        URL classes = Holders.class.getProtectionDomain().getCodeSource().getLocation();
        URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null);
        KEPT.add(loader.loadClass("Holders$Plugin").getConstructor().newInstance());
        return loader;
    }

    static void closedLoader() throws Exception {
        loadPlugin().close();
        loadPlugin();
    }

    static void reloaded() throws Exception {
        for (int i = 0; i < 4; i++) {
            loadPlugin();
        }
    }

    static void threadLocals() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(8);
        for (int i = 0; i < 800; i++) {
            pool.submit(() -> REQUESTS.get().add(new byte[10_000])).get();
        }
    }

    static void virtualThreads() throws Exception {
        CountDownLatch started = new CountDownLatch(50);
        for (int i = 0; i < 50; i++) {
            KEPT.add(Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, (Runnable) () -> park(started)));
        }
        started.await();
        for (Object thread : KEPT) {
            while (((Thread) thread).getState() != Thread.State.WAITING) {
                Thread.yield();
            }
        }
    }

    private static void park(CountDownLatch started) {
        Object[] held = {new Parked(), new byte[100_000]};
        started.countDown();
        while (held.length > 0) {
            java.util.concurrent.locks.LockSupport.park();
        }
    }
}
