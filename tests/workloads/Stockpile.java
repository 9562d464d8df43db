import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.lang.reflect.Array;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Fills its heap with something for each view of a heap's page, dumps it and ends.
 *
 * <p>java Stockpile FILE.hprof
 */
public final class Stockpile {
    /** The name of a thread and of a class, in which the slash reads as a dot. */
    static final String MARKUP = "</script><img src=x onerror=alert(1)>";

    static final List<Order> ORDERS = new ArrayList<>();
    static final List<Object> PLUGINS = new ArrayList<>();
    static SoftReference<long[]> preview;

    static final class Order {
        final byte[] receipt = new byte[4000];
        final String currency = new String("secret euros".toCharArray());
        final Map<String, String> tags = new HashMap<>();
    }

    static final class PluginLoader extends URLClassLoader {
        PluginLoader() {
            super(new URL[0]);
        }

        /** An empty class with any name, which javac would refuse. */
        Class<?> define(String name) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            DataOutputStream file = new DataOutputStream(bytes);
            file.writeInt(0xCAFEBABE);
            file.writeInt(52);
            file.writeShort(5);
            String[] names = {name, "java/lang/Object"};
            for (int i = 0; i < names.length; i++) {
                file.writeByte(1);
                file.writeUTF(names[i]);
                file.writeByte(7);
                file.writeShort(2 * i + 1);
            }
            // Public, its name and its parent's, and no interfaces, fields, methods or attributes.
            for (int word : new int[] {1, 2, 4, 0, 0, 0, 0}) {
                file.writeShort(word);
            }
            return defineClass(null, bytes.toByteArray(), 0, bytes.size());
        }
    }

    static void render(CountDownLatch started) {
        int[] canvas = new int[500_000];
        started.countDown();
        while (canvas[0] == 0) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3000; i++) {
            Order order = new Order();
            order.receipt[0] = (byte) i;
            order.receipt[1] = (byte) (i >> 8);
            ORDERS.add(order);
        }
        for (int i = 0; i < 2; i++) {
            try (PluginLoader loader = new PluginLoader()) {
                PLUGINS.add(Array.newInstance(loader.define(MARKUP), 50_000));
            }
        }
        preview = new SoftReference<>(new long[100_000]);
        CountDownLatch started = new CountDownLatch(1);
        Thread renderer = new Thread(() -> render(started), MARKUP);
        renderer.setDaemon(true);
        renderer.start();
        started.await();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
    }
}
