import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.Deflater;

/**
 * The example of the guides: a pretend web shop that has the problem which its argument names.
 *
 * <pre>
 * javac -d . Shop.java
 * java Shop high-cpu
 * </pre>
 *
 * It opens no port and no file, and it ends by itself after ten minutes. virtual-threads needs JDK 21.
 */
public class Shop {
    static final String EMAIL = "[\\w.+-]{1,64}@(?:[a-z0-9-]{1,63}\\.){1,8}(?:com|org|net|example)";
    static final Map<Integer, byte[]> SESSIONS = new ConcurrentHashMap<>();
    static final Map<Integer, byte[]> THUMBNAILS = new LinkedHashMap<>();
    static final List<Deflater> INVOICE_ARCHIVE = new ArrayList<>();
    static final Inventory INVENTORY = new Inventory();
    static final Semaphore CONNECTIONS = new Semaphore(4, true);
    static final AtomicInteger REQUESTS = new AtomicInteger();
    static final ScheduledExecutorService CUSTOMERS = Executors.newScheduledThreadPool(1);
    static String problem;
    /** Results go here, so that the JIT cannot drop the work. */
    static volatile Object result;

    static class Inventory {}

    public static void main(String[] arguments) throws Exception {
        problem = arguments.length == 1 ? arguments[0] : "";
        switch (problem) {
            case "high-cpu": serve(pool(4), 1, 0); break;
            case "slow-but-idle": serve(pool(16), 8, 0); break;
            case "one-slow-request": serve(pool(4), 4, 5); break;
            case "growing-heap": serve(pool(4), 1, 10); break;
            case "growing-rss": serve(pool(4), 1, 200); break;
            case "virtual-threads": serve(virtualThreads(), 200, 0); break;
            case "benchmark-old":
            case "benchmark-new":
                for (int request = 0; request < 100; request++) {
                    handle(request);
                }
                return;
            default:
                System.err.println("Usage: java Shop high-cpu|slow-but-idle|one-slow-request|growing-heap|"
                        + "growing-rss|virtual-threads|benchmark-old|benchmark-new");
                System.exit(2);
        }
        System.out.println("The shop is open. Ctrl-C closes it.");
        Thread.sleep(TimeUnit.MINUTES.toMillis(10));
        System.exit(0);
    }

    static void handle(int request) {
        switch (problem) {
            case "slow-but-idle":
                loadCart();
                reserveStock();
                break;
            case "one-slow-request":
                loadCart();
                addTax(request);
                break;
            case "growing-heap":
                openSession(request);
                cacheThumbnail(request);
                break;
            case "growing-rss":
                compressInvoice();
                break;
            case "virtual-threads":
                loadOrders();
                writeAuditLog();
                break;
            case "benchmark-old":
                sortProducts(request);
                break;
            default:
                for (int item = 0; item < 2000; item++) {
                    result = validateEmail("customer" + item + "@shop.example");
                }
                sortProducts(request);
        }
    }

    /** The fault: String.matches compiles the pattern again for each address. */
    static boolean validateEmail(String address) {
        return address.matches(EMAIL);
    }

    static void sortProducts(int request) {
        int[] prices = new int[20000];
        for (int i = 0; i < prices.length; i++) {
            prices[i] = (request + i) * 0x9E3779B1 >>> 16;
        }
        Arrays.sort(prices);
        result = prices;
    }

    static void loadCart() {
        queryDatabase(5);
    }

    /** The fault: the lock is held for the whole query. */
    static void reserveStock() {
        synchronized (INVENTORY) {
            queryDatabase(20);
        }
    }

    /** The fault: one request in 200 has to reload the rates before it can go on. */
    static void addTax(int request) {
        if (request % 200 == 0) {
            reloadTaxRates();
        }
    }

    static void reloadTaxRates() {
        queryDatabase(300);
    }

    /** The fault: no session is ever removed. */
    static void openSession(int request) {
        SESSIONS.put(request, new byte[10 * 1024]);
    }

    /** No fault: this cache keeps only the newest 100 entries. */
    static void cacheThumbnail(int request) {
        THUMBNAILS.put(request, new byte[40 * 1024]);
        THUMBNAILS.remove(request - 100);
    }

    /** The fault: end() is never called, so zlib's buffers stay for as long as the Deflater does. */
    static void compressInvoice() {
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[1024]);
        deflater.finish();
        deflater.deflate(new byte[1024]);
        INVOICE_ARCHIVE.add(deflater);
    }

    /** The fault: 200 requests share four connections. */
    static void loadOrders() {
        CONNECTIONS.acquireUninterruptibly();
        try {
            queryDatabase(40);
        } finally {
            CONNECTIONS.release();
        }
    }

    /** The fault: up to JDK 23, a virtual thread that waits inside synchronized keeps its carrier. */
    static synchronized void writeAuditLog() {
        queryDatabase(2);
    }

    /** Stands in for a call over the network. */
    static void queryDatabase(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    static ExecutorService pool(int threads) {
        AtomicInteger count = new AtomicInteger();
        return Executors.newFixedThreadPool(threads, task -> new Thread(task, "http-" + count.incrementAndGet()));
    }

    /** By reflection, so that this file compiles on JDKs before 21 too. */
    static ExecutorService virtualThreads() throws ReflectiveOperationException {
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    /** Plays the customers. Each sends a request, and its next one a pause after the answer. */
    static void serve(ExecutorService server, int customers, long pauseMillis) {
        for (int customer = 0; customer < customers; customer++) {
            send(server, pauseMillis);
        }
    }

    static void send(ExecutorService server, long pauseMillis) {
        server.execute(() -> {
            handle(REQUESTS.incrementAndGet());
            CUSTOMERS.schedule(() -> send(server, pauseMillis), pauseMillis, TimeUnit.MILLISECONDS);
        });
    }
}
